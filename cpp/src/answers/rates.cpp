// How fast x returns: the mean restoring rate, and the slowest rate of the generator.
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

#include "answers/densities.hpp"
#include "answers/process_grid.hpp"
#include "process/resolvent.hpp"
#include "support/interval.hpp"
#include "support/parallel.hpp"

namespace driftgp {
namespace detail {
namespace {

constexpr std::size_t fine_cells = 4096, band_cells = 128;
constexpr double fine_tolerance = 1e-6, band_tolerance = 1e-3;
/// A high barrier needs more cells for its band: enough that the time is right to within this
/// share.
constexpr double coarse_error = 0.3;

/// Finds the slowest mode of 𝓛 other than the constant, by inverse iteration on two functions at
/// once, since a current or a symmetry makes modes come in pairs. A mode of rate λ is one of
/// (1 - h𝓛)⁻¹ with the eigenvalue 1 / (1 + hλ).
class SlowestMode {
 public:
  /// Starts from the two longest waves over the nodes.
  SlowestMode(const Generator& generator, double first_step)
      : pair_(generator.size(), 2), step_(first_step) {
    const ArrayXd angle = ArrayXd::LinSpaced(generator.size(), 0, 1.5 * std::numbers::pi);
    pair_ << angle.cos(), angle.sin();
    orthonormalise(pair_);
  }

  /// One over its rate of decay. The next call starts from this mode.
  double time(const Generator& generator, double tolerance) {
    const auto view = [](const ArrayXd& rates) { return std::span(rates.data(), rates.size()); };
    double rate = 0;
    for (int attempt = 0; attempt < most_attempts; ++attempt) {
      const Resolvent resolvent(view(generator.whole.below), view(generator.whole.above), step_);
      for (int iteration = 0; iteration < most_iterations; ++iteration) {
        const std::complex<double> scaled = 1.0 / iterate(resolvent) - 1.0;  // hλ
        const double previous = std::exchange(rate, scaled.real() / step_), size = std::abs(scaled);
        if (!(size > 1 && size < 1e4)) {  // The iteration would be slow, or lose its digits.
          step_ *= aim / std::clamp(std::isnan(size) ? infinity : size, 1e-10, 1e10);
          break;
        }
        if (std::abs(rate - previous) <= tolerance * rate || iteration + 1 == most_iterations)
          return 1 / std::abs(rate);
      }
    }
    return infinity;
  }

 private:
  using Pair = Eigen::Matrix<double, Eigen::Dynamic, 2>;
  static constexpr int most_attempts = 20, most_iterations = 200;
  static constexpr double aim = 30;  ///< hλ

  static void orthonormalise(Pair& pair) {
    for (int pass = 0; pass < 2; ++pass) {  // A far faster mode is left with few digits.
      for (auto column : pair.colwise()) column.array() -= column.mean();
      pair.col(0).normalize();
      pair.col(1) -= pair.col(0).dot(pair.col(1)) * pair.col(0);
      pair.col(1).normalize();
    }
  }

  /// Returns the greater eigenvalue of the resolvent within the pair.
  std::complex<double> iterate(const Resolvent& resolvent) {
    Pair next = pair_;
    for (auto column : next.colwise()) resolvent.solve(column.data());
    const Eigen::Matrix2d within = pair_.transpose().lazyProduct(next);
    pair_.swap(next);
    orthonormalise(pair_);
    const double half_gap = (within(0, 0) - within(1, 1)) / 2;
    return within.trace() / 2 +
           std::sqrt(std::complex(half_gap * half_gap + within(0, 1) * within(1, 0)));
  }

  Pair pair_;
  double step_;
};

/// The slowest mode under the median curves, on a grid.
struct MedianMode {
  MedianMode(const Fit& fit, std::size_t cells)
      : grid(fit, fit.domain, cells),
        generator(grid.generator(Curves(fit, grid.x))),
        mode(generator, width(fit.domain) / generator.variance.mean() * width(fit.domain)),
        time(mode.time(generator, fine_tolerance)) {}

  ProcessGrid grid;
  Generator generator;
  SlowestMode mode;
  double time;
};

/// Shares `total` among cells with the middles `x`, as exp(log_weight + λx) for the λ that gives
/// them the `mean`.
ArrayXd tilted_shares(const ArrayXd& x, const ArrayXd& log_weight, double mean, double total) {
  if (x.size() == 1) return ArrayXd::Constant(1, total);
  const ArrayXd place = (x - mean) / (x[x.size() - 1] - x[0]);
  const double reach = 4 * x.size() * (1 + log_weight.maxCoeff() - log_weight.minCoeff());
  ArrayXd shares;
  double low = -reach, high = reach;
  for (int halving = 0; halving < 48; ++halving) {
    const double tilt = (low + high) / 2;
    shares = log_weight + tilt * place;
    shares = (shares - shares.maxCoeff()).exp();
    ((shares * place).sum() > 0 ? high : low) = tilt;
  }
  return total / shares.sum() * shares;
}

/// The share of the recording's time in each cell of a grid. A bin may hold most of a skewed
/// recording, so its time is spread as the fitted density is, tilted to the bin's own mean.
struct Occupation {
  explicit Occupation(const Fit& fit) {
    const std::vector<double> adapted =
        adapted_grid(fit, overlap(fit.support, fit.domain), band_cells);
    const std::vector<Bin> bins = unforced_bins(fit);
    double total = 0;
    for (const Bin& bin : bins) total += bin.time;
    for (const Bin& bin : bins) {
      std::vector<double> edges{bin.low};
      const double least = 1e-3 * (bin.high - bin.low);
      for (const double point : adapted)
        if (point > edges.back() + least && point < bin.high - least) edges.push_back(point);
      edges.push_back(bin.high);
      const std::vector<double> middles = midpoints(edges);
      const Curves curves(fit, middles);
      ArrayXd log_weight(middles.size());
      log_density(middles, curves.a(), curves.b(), log_weight.data());
      for (std::size_t i = 0; i < middles.size(); ++i)
        log_weight[i] += std::log(edges[i + 1] - edges[i]);
      const Eigen::Map<const ArrayXd> at(middles.data(), middles.size());
      for (const double share : tilted_shares(at, log_weight, bin.x, bin.time / total))
        shares.push_back(share);
      shares.push_back(0);  // Between this bin and the next.
      x.insert(x.end(), edges.begin(), edges.end());
    }
  }

  /// The mean of -a′, which over a cell is the slope of its chord.
  double restoring_rate(const double* a) const {
    double rate = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
      if (shares[i] > 0) rate += shares[i] * (a[i] - a[i + 1]) / (x[i + 1] - x[i]);
    return rate;
  }

  std::vector<double> x, shares;
};

}  // namespace
}  // namespace detail

using namespace detail;

Answer restoring_rate(const Fit& fit, const Uncertainty& uncertainty, const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  const Occupation occupation(fit);
  const Curves draws(fit, occupation.x, uncertainty, execution);
  const double rate = occupation.restoring_rate(Curves(fit, occupation.x).a());
  std::vector<double> offsets(uncertainty.draws);
  for (std::size_t row = 0; row < offsets.size(); ++row)
    offsets[row] = occupation.restoring_rate(draws.a(row)) - rate;
  return {rate, interval_about(rate, offsets, uncertainty.level)};
}

Answer relaxation_time(const Fit& fit, const Uncertainty& uncertainty, const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  const MedianMode fine(fit, fine_cells);
  MedianMode coarse(fit, band_cells);
  for (std::size_t cells = 2 * band_cells;
       cells < fine_cells && !(std::abs(coarse.time / fine.time - 1) < coarse_error); cells *= 2)
    coarse = MedianMode(fit, cells);
  Answer result{fine.time};

  const Curves draws(fit, coarse.grid.x, uncertainty, execution);
  std::vector<double> times(uncertainty.draws);
  parallel_ranges(times.size(), 128, execution, [&](std::size_t first, std::size_t last) {
    for (std::size_t row = first; row < last; ++row)
      times[row] = SlowestMode(coarse.mode).time(coarse.grid.generator(draws, row), band_tolerance);
  });
  result.interval = scaled_interval(result.value, coarse.time, times, uncertainty.level);

  // Where x may wander off, the ends of the domain set the time, and only its low end holds.
  if (!settles(fit, result.warnings, execution)) result.value = NAN;
  if (!result.warnings.empty()) {
    result.interval.high = infinity;
  } else if (std::isinf(result.interval.high)) {
    result.warnings.push_back(
        "a barrier may be so high that x never crosses it, so the relaxation time may be infinite");
  }
  return result;
}

}  // namespace driftgp
