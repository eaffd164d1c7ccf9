#include "simulate/lockstep.hpp"

#include <algorithm>
#include <cmath>

#include "support/dispatch.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t block = 256;
/// What a substep that is left to the Stepper costs.
constexpr double stepper_cost = 25;
/// The error of the table, relative to m or to s² over the width of the domain, whichever is
/// greater.
constexpr double table_tolerance = 1e-3;
constexpr Accuracy accuracy{.finest = 0x1p-12, .forgiving = true};

}  // namespace

Lockstep::Lockstep(const Fit& fit, double dt)
    : domain_(fit.domain), stepper_(fit, accuracy, alone) {
  double total = 0;
  for (const Bin& bin : fit.bins) total += bin.time;
  std::vector<double> needed;  // Substeps, in each bin.
  for (const Bin& bin : fit.bins) {
    double& count = needed.emplace_back(1);
    while (count * accuracy.finest < 1 && !stepper_.expansion(bin.x, dt / count))
      count = std::ceil(1.2 * count);
  }
  for (const double count : needed) {
    double cost = count;
    for (std::size_t i = 0; i < needed.size(); ++i)
      if (needed[i] > count) cost += stepper_cost * needed[i] * fit.bins[i].time / total;
    if (cost < cost_) cost_ = cost, substeps_ = count;
  }
  substep_ = dt / substeps_;

  const auto expand = [&](double place) {
    const double x = std::lerp(fit.domain.low, fit.domain.high, place / cells);
    return stepper_.expansion(x, substep_).value_or(Stepper::Expansion{NAN, NAN, NAN});
  };
  Stepper::Expansion low = expand(0);
  for (int i = 0; i < cells; ++i) {
    const auto middle = expand(i + 0.5), high = expand(i + 1);
    const double scale = std::abs(middle.mean) + middle.spread * middle.spread / width(fit.domain);
    const bool matches =
        std::abs((low.mean + high.mean) / 2 - middle.mean) <= table_tolerance * scale &&
        std::abs((low.spread + high.spread) / 2 - middle.spread) <= table_tolerance * middle.spread;
    table_.push_back(
        {low,
         {matches ? high.mean - low.mean : NAN, high.spread - low.spread, high.skew - low.skew}});
    low = high;
  }
  table_.push_back({low, {}});  // For the upper end itself.
}

/// The paths that advance together. Lanes beyond the last path are run too, and thrown away.
struct Lockstep::Group {
  double x[lanes];
  std::vector<Random> randoms{}, spare{};  ///< For the table, and for the Stepper.
  std::optional<Stepper> stepper{};        ///< Its own, since a Stepper fills a table as it goes.
};

[[gnu::noinline]] double Lockstep::mend(Group& group, std::size_t lane, double from,
                                        double reached) const {
  if (!std::isnan(reached)) return stepper_.fold(reached);
  if (!group.stepper) group.stepper.emplace(stepper_);
  return *group.stepper->advance_afresh(from, substep_, group.spare[lane]);
}

void Lockstep::advance(Group& group, std::span<double> steps) const {
  dispatch([&, domain = domain_, table = table_.data()](auto) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      Random random = group.randoms[lane];
      for (std::size_t i = lane; i < steps.size(); i += lanes) steps[i] = random.normal();
      group.randoms[lane] = random;
    }
    const double density = cells / (domain.high - domain.low);
    const double* from = group.x;
    for (double* to = steps.data(); to != steps.data() + steps.size(); from = to, to += lanes) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double x = from[lane], z = to[lane], square = z * z - 1;
        const double place = (x - domain.low) * density;
        const int index = static_cast<int>(place);
        const auto& [at_edge, change] = table[index];
        const double reached = x + at_edge(z, square) + (place - index) * change(z, square);
        to[lane] = reached;
        if (!contains(domain, reached)) [[unlikely]]
          to[lane] = mend(group, lane, x, reached);
      }
    }
    std::copy_n(from, lanes, group.x);
  });
}

void Lockstep::fill(std::span<double> paths, std::size_t length, std::uint64_t seed,
                    std::size_t first, const Execution& execution) const {
  const std::size_t rows = paths.size() / length,
                    samples = std::max<std::size_t>(1, block / substeps_);
  const std::size_t per_sample = lanes * substeps_;
  std::vector<double> steps(samples * per_sample);
  Group group{};
  for (std::size_t row = 0; row < rows; row += lanes) {
    const std::size_t used = std::min(lanes, rows - row);
    group.randoms.clear(), group.spare.clear();
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      group.x[lane] = paths[(row + lane % used) * length];
      group.randoms.emplace_back(seed, Stream::many_paths, first + row + lane);
      group.spare.emplace_back(seed, Stream::hard_substeps, first + row + lane);
    }
    for (std::size_t done = 1; done < length; done += samples) {
      const std::size_t count = std::min(samples, length - done);
      advance(group, {steps.data(), count * per_sample});
      for (std::size_t lane = 0; lane < used; ++lane) {
        double* out = &paths[(row + lane) * length + done];
        for (std::size_t k = 0; k < count; ++k) out[k] = steps[(k + 1) * per_sample - lanes + lane];
      }
      if ((done - 1) / samples % 64 == 63)
        report_progress(execution, (row + used * static_cast<double>(done) / length) / rows);
    }
  }
}

}  // namespace driftgp::detail
