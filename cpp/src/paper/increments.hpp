// From recordings to increments in order of x.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/recording.hpp"
#include "paper/buckets.hpp"
#include "paper/observations.hpp"

namespace driftgp::detail {

/// A view of the increments of some recordings. Making it reads and checks them once.
class Increments {
 public:
  static constexpr Interval every_value{std::numeric_limits<double>::lowest(),
                                        std::numeric_limits<double>::max()};

  /// Samples outside `inliers` are gaps.
  Increments(std::span<const Recording> recordings, const Sampling& sampling,
             const Execution& execution, Interval inliers = every_value);

  std::size_t size() const { return size_; }
  /// The range of the samples, those that start no increment included.
  Interval support() const { return support_; }
  double mean_step() const { return time_ / size_; }

  /// Deals the increments into buckets of x that fit the cache, and sorts each. There must be some.
  Observations sorted(const Execution& execution) const;

 private:
  /// What one task found in its share of the samples.
  struct Share {
    std::size_t size = 0;
    double time = 0;
    Interval range{every_value.high, every_value.low};
    bool has_gaps = false;
    std::vector<double> picks{};  ///< A thin sample of x, from which the buckets are laid out.
  };
  struct Run;

  template <class Visit>
  void for_each_stretch(std::size_t share, Visit visit) const;
  template <class Visit>
  void for_each_run(std::size_t share, Visit visit) const;
  Share survey(std::size_t share) const;
  void deal(std::size_t share, const Buckets& buckets, std::size_t* next_rows, double* table) const;

  std::span<const Recording> recordings_;
  Sampling sampling_;
  Interval inliers_;
  std::vector<std::size_t> starts_;  ///< Of each recording, were they laid end to end.
  std::vector<Share> shares_;
  bool same_step_ = true;
  std::size_t size_ = 0;
  double time_ = 0;
  Interval support_{every_value.high, every_value.low};
};

}  // namespace driftgp::detail
