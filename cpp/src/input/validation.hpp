// What every scheme asks of its options and of the data as a whole. Each check throws InputError.
#pragma once

#include <cstdint>

#include "driftgp/options.hpp"
#include "driftgp/recording.hpp"
#include "driftgp/report.hpp"
#include "support/interval.hpp"

namespace driftgp::detail {

/// The outline of the data that a fit is about to use.
struct Outline {
  std::uint64_t increments = 0;
  std::uint64_t dropped = 0;
  Interval support{};
  double step = 0;  ///< The mean Δ.
  double longest_step = infinity;
  Interval inliers = everywhere;
  double frozen_run = infinity;
  std::optional<double> period{};
  std::vector<Remark> notes{};
};

/// Whether b is to be learned as a function of x.
inline bool diffusion_varies(const Options& options) {
  return options.diffusion == decltype(options.diffusion)(Diffusion::function);
}

/// Each value alone, and whether they combine.
void check_options(const Options& options);
/// The paper's schemes live on a line.
void check_scheme_for_sampling(const Options& options, const Sampling& sampling);
/// They know no force either.
void check_scheme_for_force(const Options& options, bool forced);
/// The filters that visit one sample after another cannot run on cells.
void check_method_for_summary(const Options& options);
/// Enough increments, over a range that is neither zero nor extreme. The step need not be set.
void check_extent(const Outline& data);
/// Some increment `moves`, and the values that the options fix are on a scale with the data.
void check_scales(const Outline& data, bool moves, const Options& options);

}  // namespace driftgp::detail
