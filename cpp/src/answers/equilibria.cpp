// Zeros of the drift.
//
// The drift splits into lobes of one sign, each witnessed by the point where that sign is surest.
// A draw with the right signs at two neighbouring witnesses has a zero between them, and that zero
// is taken to be the extremum of ∫ a, which is unique even where the draw crosses several times.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "answers/landscape.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp {

using namespace detail;

namespace {

constexpr std::size_t fine_cells = 2048, band_cells = 256;

struct Lobe {
  double x;         ///< Its witness.
  double sign;      ///< Of the drift.
  double strength;  ///< |a| / sd there.
};

std::vector<Lobe> find_lobes(std::span<const double> x, std::span<const double> a,
                             std::span<const double> sd) {
  std::vector<Lobe> lobes;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (a[i] == 0) continue;
    const Lobe here{x[i], std::copysign(1, a[i]), std::abs(a[i]) / sd[i]};
    if (lobes.empty() || lobes.back().sign != here.sign) {
      lobes.push_back(here);
    } else if (here.strength > lobes.back().strength) {
      lobes.back() = here;
    }
  }
  return lobes;
}

/// Its neighbours, if it has two, become one.
void remove_lobe(std::vector<Lobe>& lobes, std::size_t index) {
  const auto next = lobes.erase(lobes.begin() + index);
  if (next == lobes.begin() || next == lobes.end()) return;
  lobes.erase(next->strength < next[-1].strength ? next : next - 1);
}

std::size_t index_of(std::span<const double> grid, double x) {
  return std::ranges::lower_bound(grid, x) - grid.begin();
}

struct Crossing {
  std::size_t cell;
  double x;
};

/// The zero between two witnesses, if `a` changes sign there as they do.
std::optional<Crossing> find_crossing(std::span<const double> x, const double* a, const Lobe& left,
                                      const Lobe& right) {
  std::optional<Crossing> best;
  double integral = 0, highest = -infinity;
  for (std::size_t i = index_of(x, left.x); x[i] < right.x; ++i) {
    const double here = left.sign * a[i], next = left.sign * a[i + 1], width = x[i + 1] - x[i];
    if (here > 0 && next <= 0 && width > 0) {
      const double distance = width * here / (here - next);
      if (integral + here * distance > highest) {
        highest = integral + here * distance;
        best = {i, x[i] + distance};
      }
    }
    integral += (here + next) * width;
  }
  return best;
}

double bisect(const Curve& drift, double low, double high, double sign) {
  for (int halving = 0; halving < 48; ++halving) {
    const double middle = low + (high - low) / 2;
    (sign * drift(middle) > 0 ? low : high) = middle;
  }
  return high;
}

/// Draws of the drift on a grid that holds every witness.
class Witnesses {
 public:
  Witnesses(const Fit& fit, Interval range, std::span<const Lobe> lobes,
            const Uncertainty& uncertainty, const Execution& execution)
      : uncertainty_(uncertainty), grid_(adapted_grid(fit, range, band_cells)) {
    for (const Lobe& lobe : lobes) grid_.push_back(lobe.x);
    std::ranges::sort(grid_);
    grid_.erase(std::unique(grid_.begin(), grid_.end()), grid_.end());
    median_.resize(grid_.size());
    fit.drift.value(grid_, median_);
    const Curves draws(fit, grid_, uncertainty, execution);
    draws_.assign(draws.a(), draws.a() + grid_.size() * uncertainty.draws);
  }

  double probability(const Lobe& left, const Lobe& right) const {
    const std::size_t first = index_of(grid_, left.x), second = index_of(grid_, right.x);
    double agreeing = 0;
    for (std::size_t row = 0; row < draws_.size(); row += grid_.size())
      agreeing += left.sign * draws_[row + first] > 0 && right.sign * draws_[row + second] > 0;
    return agreeing / uncertainty_.draws;
  }

  /// The position comes from the draws that have this zero, and the slope from all of them, at
  /// the median's zero. Both are taken as offsets from the median curve, so the grid's error
  /// cancels.
  void add_intervals(const Lobe& left, const Lobe& right, Equilibrium& zero) const {
    const Crossing median = find_crossing(grid_, median_.data(), left, right).value();
    const std::size_t cell = locate(grid_, zero.x).cell;
    const auto slope = [&](const double* a) {
      return (a[cell + 1] - a[cell]) / (grid_[cell + 1] - grid_[cell]);
    };
    const double origin = median.cell == cell ? median.x : zero.x;
    std::vector<double> shifts{0}, tilts;
    for (std::size_t row = 0; row < draws_.size(); row += grid_.size()) {
      if (const auto crossing = find_crossing(grid_, &draws_[row], left, right))
        shifts.push_back(crossing->x - origin);
      tilts.push_back(slope(&draws_[row]) - slope(median_.data()));
    }
    zero.interval = interval_about(zero.x, shifts, uncertainty_.level);
    zero.slope_interval = interval_about(zero.slope, tilts, uncertainty_.level);
  }

 private:
  Uncertainty uncertainty_;
  std::vector<double> grid_, median_, draws_;
};

/// A circle is cut where the sign of the drift is surest, so that no zero lies near the cut.
Interval range_to_search(const Fit& fit) {
  if (!fit.period) return overlap(fit.support, fit.domain);
  const std::vector<double> x = adapted_grid(fit, fit.domain, band_cells);
  std::vector<double> a(x.size()), sd(x.size());
  fit.drift.value(x, a);
  fit.drift.std(x, sd);
  const auto sureness = [&](std::size_t i) {
    return std::pair(a[i] == 0 ? 0 : std::abs(a[i]) / sd[i], std::abs(a[i]));
  };
  std::size_t cut = 0;
  for (std::size_t i = 1; i < x.size(); ++i)
    if (sureness(i) > sureness(cut)) cut = i;
  return {x[cut], x[cut] + *fit.period};
}

}  // namespace

std::vector<Equilibrium> equilibria(const Fit& fit, double min_probability,
                                    const Uncertainty& uncertainty, const Execution& execution) {
  validate(fit);
  check_uncertainty(uncertainty);
  check_probability(min_probability);
  // A random walk seems restored to its middle too, so there a zero has even odds at best.
  const double surest = resembles_walk(fit) ? 0.5 : 1;
  if (surest < min_probability) return {};
  const Interval range = range_to_search(fit);
  const std::vector<double> x = adapted_grid(fit, range, fine_cells);
  std::vector<double> a(x.size()), sd(x.size());
  fit.drift.value(x, a);
  fit.drift.std(x, sd);
  std::vector<Lobe> lobes = find_lobes(x, a, sd);

  // A zero is no surer than either of its lobes, so weak lobes go before any draw is made.
  while (lobes.size() > 1) {
    const auto weakest = std::ranges::min_element(lobes, {}, &Lobe::strength);
    if (std::erfc(-weakest->strength / std::numbers::sqrt2) / 2 >= min_probability) break;
    remove_lobe(lobes, weakest - lobes.begin());
  }
  if (lobes.size() < 2) return {};
  const Witnesses witnesses(fit, range, lobes, uncertainty, execution);
  for (bool removed = true; removed;) {
    std::optional<std::size_t> weakest;
    for (std::size_t i = 0; i + 1 < lobes.size(); ++i) {
      if (witnesses.probability(lobes[i], lobes[i + 1]) >= min_probability) continue;
      const std::size_t weaker = i + (lobes[i + 1].strength < lobes[i].strength);
      if (!weakest || lobes[weaker].strength < lobes[*weakest].strength) weakest = weaker;
    }
    removed = weakest.has_value();
    if (removed) remove_lobe(lobes, *weakest);
  }

  std::vector<Equilibrium> zeros;
  for (std::size_t i = 0; i + 1 < lobes.size(); ++i) {
    const Lobe &left = lobes[i], &right = lobes[i + 1];
    const std::size_t cell = find_crossing(x, a.data(), left, right).value().cell;
    Equilibrium& zero = zeros.emplace_back();
    zero.x = bisect(fit.drift, x[cell], x[cell + 1], left.sign);
    fit.drift.derivative({&zero.x, 1}, 1, {&zero.slope, 1});
    zero.stable = left.sign > 0;
    zero.probability = std::min(witnesses.probability(left, right), surest);
    witnesses.add_intervals(left, right, zero);
    move_into_turn(fit, zero.x, zero.interval);
    for (const auto [low, high] : voids(fit)) {
      if (!crosses(fit, {zero.x, zero.x}, {low, high})) continue;
      zero.warnings.push_back(message("the equilibrium near x = ", position(fit, zero.x),
                                      " lies where there is no data, between ", position(fit, low),
                                      " and ", position(fit, high), ", so its place is a guess"));
    }
  }
  std::ranges::sort(zeros, {}, &Equilibrium::x);
  return zeros;
}

}  // namespace driftgp
