// What a fit is given of a recording, against sums over the samples themselves.
#include <algorithm>
#include <numbers>

#include "harness.hpp"
#include "summary/pooled.hpp"

namespace driftgp::tests {
namespace {

using detail::Cell;
using detail::Pooled;

bool near(double a, double b, double tolerance = 1e-9) {
  return std::abs(a - b) <= tolerance * (1 + std::abs(b));
}

double count_of(const std::vector<Cell>& cells) {
  double count = 0;
  for (const Cell& cell : cells) count += cell.count;
  return count;
}

/// Whether Σ f(x + y) - f(x) = Σ f over the ends less the starts, for f = 1, x and x².
bool telescopes(const Pooled& pooled, double tolerance = 1e-9) {
  double first = 0, second = 0;
  for (const Cell& c : pooled.cells) {
    first += c.time * c.q;
    second += 2 * (c.xq + c.time * c.x * c.q) + c.time / c.count * (c.qq + c.time * c.q * c.q);
  }
  for (const Cell& c : pooled.starts) first += c.count * c.x, second += c.count * c.x * c.x + c.xx;
  for (const Cell& c : pooled.ends) first -= c.count * c.x, second -= c.count * c.x * c.x + c.xx;
  return count_of(pooled.starts) == count_of(pooled.ends) && std::abs(first) < 1e3 * tolerance &&
         std::abs(second) < 1e3 * tolerance;
}

/// In chunks of random sizes, each up to `longest`.
Summary streamed(std::span<const double> x, const Sampling& sampling, std::size_t longest,
                 std::mt19937_64& engine) {
  Summary summary(step, sampling);
  for (std::size_t at = 0, size; at < x.size(); at += size)
    summary.extend(x.subspan(at, size = std::min(1 + engine() % longest, x.size() - at)));
  return summary;
}

/// The count, Σy, Σy² and Σyp of some increments.
using Totals = std::array<double, 4>;

Totals totals(const std::vector<Cell>& cells) {
  Totals sums{};
  for (const Cell& c : cells) {
    sums[0] += c.count, sums[1] += c.time * c.q;
    sums[2] += c.time / c.count * (c.qq + c.time * c.q * c.q);
    sums[3] += c.qp + c.time * c.q * c.p;
  }
  return sums;
}

/// The same from the samples, for the increments that start at every `spacing`th.
Totals totals(std::span<const double> x, std::size_t lag, std::size_t spacing) {
  const auto whole = [&](std::size_t k) {
    return std::ranges::none_of(x.subspan(k, lag + 1), [](double v) { return std::isnan(v); });
  };
  Totals sums{};
  for (std::size_t k = 0; k + lag < x.size(); k += spacing) {
    if (!whole(k)) continue;
    const double y = x[k + lag] - x[k];
    sums[0] += 1, sums[1] += y, sums[2] += y * y;
    if (k >= lag && whole(k - lag)) sums[3] += y * (x[k] - x[k - lag]);
  }
  return sums;
}

bool near(const Totals& a, const Totals& b) {
  return std::ranges::equal(a, b, [](double u, double v) { return near(u, v, 1e-8); });
}

}  // namespace

TEST(starts_and_ends_close_the_sum_over_the_increments) {
  std::mt19937_64 engine(1);
  for (unsigned trial = 0; trial < 60; ++trial) {
    auto x = relaxing_path(200 + engine() % 30'000, trial);
    const std::size_t gaps = trial % 4 == 0 ? x.size() / 12 : trial % 7;
    for (std::size_t i = 0; i < gaps; ++i) x[engine() % x.size()] = NAN;
    for (unsigned i = 0; i < trial % 5; ++i) x[engine() % x.size()] = i % 2 ? -999 : 1e4;
    if (trial % 3 == 0)  // a real jump
      for (std::size_t k = x.size() / 2; k < x.size(); ++k) x[k] += 15;
    if (trial % 4 == 1) std::fill_n(x.begin() + engine() % (x.size() - 150), 150, 0.25);  // frozen
    const Sampling sampling{.lag = trial % 2 ? std::optional(1 + trial % 9) : std::nullopt};
    CHECK(telescopes(detail::close(summarize({x, step}, sampling), {})));
    CHECK(telescopes(detail::close(streamed(x, sampling, 12'000, engine), {})));
  }
}

TEST(a_sample_that_would_both_start_and_end_a_path_does_neither) {
  auto x = relaxing_path(3'000);
  x[100] = x[102] = x[200] = NAN;
  x[202] = x[300] = x[302] = -999;
  for (std::size_t k = 2'000; k < x.size(); ++k) x[k] += 15;
  const Pooled pooled = detail::close(summarize({x, step}), {});
  CHECK(pooled.dropped == 3 && count_of(pooled.starts) == 4 && count_of(pooled.ends) == 4);
  for (const std::size_t k : {0, 103, 203, 303})
    CHECK(std::ranges::any_of(pooled.starts, [&](const Cell& c) { return near(c.x, x[k]); }));
}

TEST(a_pause_ends_one_path_and_starts_another) {
  const auto x = relaxing_path(20'000);
  std::vector<double> t(x.size());
  for (std::size_t k = 0; k < t.size(); ++k) t[k] = step * k + 50 * (k / 500);
  Pooled pooled = detail::close(summarize({.x = x, .t = t}), {});
  detail::drop_pauses(pooled, 1);
  CHECK(count_of(pooled.starts) == 40 && telescopes(pooled));
  CHECK(pooled.ladder.size() == 8);  // Between its pauses the clock is regular.
}

TEST(each_rung_holds_the_increments_that_start_at_multiples_of_its_lag) {
  std::mt19937_64 engine(2);
  for (unsigned trial = 0; trial < 12; ++trial) {
    auto x = relaxing_path(2'000 + engine() % 40'000, trial);
    for (unsigned i = 0; i < trial % 4; ++i) x[engine() % x.size()] = NAN;
    if (trial % 3 == 0)
      std::ranges::transform(x, x.begin(), [](double v) { return std::round(v); });
    const Pooled pooled = detail::close(streamed(x, {}, trial % 2 ? 300 : 20'000, engine), {});
    CHECK(near(totals(pooled.cells), totals(x, 1, 1)) && pooled.ladder.size() == 8);
    for (int lag = 2; const auto& rung : pooled.ladder) {
      CHECK(rung.lag == lag && rung.cells.size() <= 256);
      CHECK(std::ranges::is_sorted(rung.cells, {}, &Cell::x));
      CHECK(near(totals(rung.cells), totals(x, lag, lag)));
      lag *= 2;
    }
  }
}

TEST(the_ladder_of_a_long_recording_is_the_same_from_any_pieces) {
  auto path = relaxing_path(900'000);
  path[256 * 2'000] = path[256 * 3'000] = 1e3;
  const std::span<const double> x = path;
  const Pooled whole = detail::close(summarize({x, step}), {});
  std::mt19937_64 engine(3);
  Summary joined(step);
  for (std::size_t at = 0; at < x.size(); at += 100'003) {
    Summary piece(step, {}, at);
    piece.extend(x.subspan(at, std::min<std::size_t>(100'003, x.size() - at)));
    joined = joined.concat(piece);
  }
  for (const Summary& pieces : {joined, streamed(x, {}, 50'000, engine)}) {
    const Pooled pooled = detail::close(pieces, {});
    for (std::size_t rung = 0; rung < 8; ++rung)
      CHECK(near(totals(pooled.ladder[rung].cells), totals(whole.ladder[rung].cells)));
  }
  CHECK(count_of(whole.ladder[0].cells) < x.size() / 4);
  for (const auto& [lag, cells] : whole.ladder) {  // E y² = 1 - exp(-Δ), without the wild values
    const Totals sums = totals(cells);
    CHECK(std::abs(sums[2] / sums[0] / -std::expm1(-lag * step) - 1) < 6 / std::sqrt(sums[0]));
  }
}

TEST(only_a_regular_step_and_an_open_lag_have_a_ladder) {
  const auto x = relaxing_path(5'000);
  std::vector<double> t(x.size());
  for (std::size_t k = 1; k < t.size(); ++k) t[k] = t[k - 1] + (k * k % 7 < 2 ? 1 : 2);
  const Summary open = summarize({x, step});
  for (const Summary& summary : {summarize({.x = x, .t = t}), open + summarize({x, 2 * step}),
                                 open + summarize({x, step}, {.lag = 1})})
    CHECK(detail::close(summary, {}).ladder.empty());
}

TEST(a_phase_is_pooled_the_shortest_way_round) {
  constexpr double turn = 2 * std::numbers::pi;
  std::mt19937_64 engine(4);
  auto phase = relaxing_path(30'000);
  for (std::size_t k = 0; k < phase.size(); ++k) phase[k] += 0.05 * k + 1;
  phase[12'345] = NAN;
  auto centred = phase, scrambled = phase;
  for (double& x : centred) x = std::remainder(x, turn);
  for (double& x : scrambled) x += turn * (engine() % 5);
  for (const auto* x : {&phase, &centred, &scrambled}) {
    for (const std::optional<int> lag : {std::optional<int>(), std::optional(100)}) {
      const Pooled pooled =
          detail::close(streamed(*x, {.lag = lag, .period = turn}, 20'000, engine), {});
      CHECK(pooled.period == turn && pooled.circle.low == (x == &centred ? -turn / 2 : 0));
      CHECK(pooled.support.high == pooled.circle.low + turn);
      CHECK(pooled.cells.front().x >= pooled.circle.low &&
            pooled.cells.back().x < pooled.circle.high);
      CHECK(near(totals(pooled.cells), totals(phase, pooled.lag, 1)));
      for (const auto& rung : pooled.ladder)
        CHECK(near(totals(rung.cells), totals(phase, rung.lag, rung.lag)));

      double found = 0, expected = 0;
      for (const Cell& c : pooled.cells) found += c.count * std::cos(c.x);
      for (const Cell& c : pooled.ends) found += c.count * std::cos(c.x);
      for (const double value : phase) expected += std::isnan(value) ? 0 : std::cos(value);
      CHECK(std::abs(found - expected) < 0.1);
    }
  }
}

}  // namespace driftgp::tests
