#include "diagnose/follower.hpp"

#include <algorithm>
#include <cmath>

#include "answers/landscape.hpp"

namespace driftgp::detail {
namespace {

/// The differences that count are of several percent, so these substeps are fine enough.
constexpr double tolerance = 0.3;
/// Of a step, and of a pause.
constexpr int most_substeps = 32, most_in_pause = 256;
/// What a substep that is left to the Stepper costs, in substeps from the table.
constexpr double stepper_cost = 16;

/// The number of substeps in a long step that costs least.
int choose_substeps(Stepper& stepper, double long_step, std::span<const double> typical) {
  std::vector<int> needed;
  for (const double x : typical) {
    int& count = needed.emplace_back(1);
    while (count < most_substeps && !stepper.expansion(x, long_step / count))
      count += 1 + count / 8;
  }
  std::ranges::sort(needed, std::greater{});
  int best = 1;
  double least = infinity, left_to_stepper = 0;
  for (const int count : needed) {
    const double cost = count + stepper_cost * left_to_stepper / needed.size();
    if (cost < least) least = cost, best = count;
    left_to_stepper += count;
  }
  return best;
}

}  // namespace

Follower::Follower(const Fit& fit, const Predictor& predictor, double long_step,
                   std::span<const double> typical, const Execution& execution)
    : domain_(fit.domain),
      locator_(predictor.locator()),
      longest_ordinary_(2 * long_step),
      ordinary_(fit, {.tolerance = tolerance, .finest = 0x1p-5, .forgiving = true}, execution),
      patient_(fit, {.tolerance = tolerance, .finest = 0x1p-10, .forgiving = true}, execution) {
  // The expansions read the curves off the grid, which costs far less than asking the fit. Beyond
  // an end they go on as the fold of the path needs.
  const std::vector<double>& x = predictor.grid();
  const Curves curves(fit, x);
  const auto read = [&](const double* values, double mirror) {
    return [&, values, mirror](double at) {
      return contains(domain_, at) ? locator_(at).of(values)
                                   : mirror * locator_(ordinary_.fold(at)).of(values);
    };
  };
  Stepper on_grid(Field(read(curves.a(), fit.period ? 1 : -1), read(curves.b(), 1), 0, x.front()),
                  {.tolerance = tolerance}, execution);
  const double h = long_step / choose_substeps(on_grid, long_step, typical);
  rate_ = 0.999 / h;

  const auto terms_at = [&](std::size_t i) {
    const double a = curves.a()[i], b = curves.b()[i];
    const auto [mean, spread, skew] =
        on_grid.expansion(x[i], h).value_or(Stepper::Expansion{NAN, NAN, NAN});
    return std::array{a, (mean / h - a) / h, b, (spread / std::sqrt(h) - b) / h, skew / h};
  };
  table_.resize(x.size() - 1);
  auto low = terms_at(0);
  for (std::size_t cell = 0; cell < table_.size(); ++cell) {
    const auto high = terms_at(cell + 1);
    for (std::size_t k = 0; k < low.size(); ++k) {
      const double slope = (high[k] - low[k]) / (x[cell + 1] - x[cell]);
      table_[cell][k] = Line::Values{low[k] - slope * (x[cell] - domain_.low), slope};
    }
    low = high;
  }
}

void Follower::advance(std::size_t paths, Values& x, const Values& steps, Random& source) {
  Values h{}, root;
  double longest = 0;
  for (std::size_t lane = 0; lane < paths; ++lane) {
    if (steps[lane] > longest_ordinary_) [[unlikely]] {
      x[lane] = pause(x[lane], steps[lane]);
    } else {
      longest = std::max(longest, h[lane] = steps[lane]);
    }
  }
  if (longest == 0) return;
  const int substeps = 1 + static_cast<int>(longest * rate_);
  dispatch([&, domain = domain_, table = table_.data()](auto) {
    for (std::size_t lane = 0; lane < lanes; ++lane) root[lane] = std::sqrt(h[lane] /= substeps);
    Random random = source;
    for (int substep = 0; substep < substeps; ++substep) {
      for (std::size_t lane = 0; lane < paths; ++lane) {
        const double from = x[lane], own = h[lane], noise = root[lane] * random.normal();
        const auto& [a, a2, b, b2, c] = table[locator_.cell(from)];
        const Line move = (a + a2 * own) * own + (b + b2 * own) * noise + c * (noise * noise - own);
        x[lane] = (from + move[0]) + move[1] * (from - domain.low);
        if (!contains(domain, x[lane])) [[unlikely]]
          x[lane] = mend(from, own, x[lane]);
      }
    }
    source = random;
  });
}

[[gnu::noinline]] double Follower::mend(double from, double h, double reached) {
  return std::isnan(reached) ? *ordinary_.advance_afresh(from, h, spare_) : ordinary_.fold(reached);
}

// It goes in doubling pieces, until x has relaxed so often that the rest would change little.
double Follower::pause(double x, double step) {
  const std::uint64_t last_substep = patient_.substeps() + most_in_pause;
  for (double piece = longest_ordinary_; step > 0 && patient_.substeps() < last_substep;
       step -= piece, piece *= 2)
    x = *patient_.advance(x, std::min(piece, step), spare_);
  return x;
}

}  // namespace driftgp::detail
