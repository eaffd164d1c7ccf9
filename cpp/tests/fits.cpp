#include <algorithm>
#include <cstdint>
#include <limits>

#include "harness.hpp"

namespace driftgp::tests {

std::vector<Options> every_estimator() {
  std::vector<Options> all{{}, {.diffusion = Diffusion::constant}, {.scheme = Scheme::euler}};
  for (const double nu : {0.5, 1.5, 2.5, 3.5})
    all.push_back({.scheme = Scheme::euler, .kernel = Matern{nu, 8.0, 3.0}, .diffusion = 1.0});
  for (const Method method : {Method::ukf, Method::ckf, Method::iplf, Method::ipls})
    all.push_back({Scheme::ito15, method, Matern{2.5, 4.0, 3.0}, Diffusion::constant});
  return all;
}

TEST(every_estimator_finds_the_law_on_every_instruction_set) {
  const auto x = relaxing_path(40'000);
  const InstructionSet widest = instruction_set();
  for (int set = 0; set <= static_cast<int>(widest); ++set) {
    use_instruction_set(static_cast<InstructionSet>(set));
    for (const Options& options : every_estimator()) {
      const Fit result = fit({x, step}, options);
      CHECK(is_relaxing(result) && result.report.increments == x.size() - 1);
    }
  }
}

TEST(gaps_times_lags_and_wild_values_are_handled) {
  auto x = relaxing_path(40'000);
  std::vector<double> t(x.size());
  for (std::size_t i = 0; i < t.size(); ++i) t[i] = step * i;
  x[100] = std::numeric_limits<double>::quiet_NaN();
  x[200] = 7;
  x[300] = -999;
  for (const Scheme scheme : {Scheme::kolmogorov, Scheme::euler, Scheme::ito15}) {
    const Fit result = fit({.x = x, .t = t}, {.scheme = scheme}, {.lag = 2, .missing = 7});
    CHECK(is_relaxing(result) && result.report.dropped == 1 && !result.report.warnings.empty());
  }
}

TEST(narrow_strided_and_masked_samples_equal_their_doubles) {
  const auto path = relaxing_path(20'000);
  std::vector<std::int16_t> backwards(2 * path.size() - 1);
  std::vector<double> doubles;
  for (std::size_t i = 0; i < path.size(); ++i)
    doubles.push_back(backwards[backwards.size() - 1 - 2 * i] = std::lround(1000 * path[i]));
  static bool mask[20'000];
  mask[5] = true;
  doubles[5] = std::numeric_limits<double>::quiet_NaN();

  Samples view(&backwards.back(), path.size(), -2);
  view.mask = mask;
  for (const Scheme scheme : {Scheme::kolmogorov, Scheme::euler})
    CHECK(identical(fit({view, step}, {scheme}), fit({doubles, step}, {scheme})));
}

TEST(hostile_numbers_give_a_finite_fit_or_an_input_error) {
  const auto path = relaxing_path(300);
  std::vector<std::vector<double>> recordings{{}, {1}, std::vector<double>(50, 2.0)};
  recordings.push_back(recordings.back());
  recordings.back()[20] = 3;
  for (const double scale : {5e-324, 1e-300, 1e-30, 1e30, 1e300, HUGE_VAL}) {
    recordings.push_back(path);
    for (double& value : recordings.back()) value *= scale;
    recordings.push_back(path);
    recordings.back()[7] = scale;
  }
  for (const auto& x : recordings) {
    for (const Scheme scheme : {Scheme::kolmogorov, Scheme::euler, Scheme::ito15}) {
      throws([&] {
        const Fit result = fit({x, step}, {scheme});
        CHECK(std::isfinite(result.drift(x[1])) && std::isfinite(result.diffusion(x[1])));
      });
    }
  }
}

TEST(extreme_kernels_give_a_finite_fit_or_an_input_error) {
  const auto x = relaxing_path(300);
  for (const Scheme scheme : {Scheme::kolmogorov, Scheme::euler, Scheme::ito15}) {
    for (const double lengthscale : {5e-324, 1e-10, 1.0, 1e10}) {
      for (const double sigma : {1e-9, 1e11, 1e300}) {
        throws([&] {
          const Fit result = fit({x, step}, {scheme, {}, Matern{2.5, lengthscale, sigma}});
          CHECK(std::isfinite(result.drift(x[1])) && std::isfinite(result.diffusion(x[1])));
        });
      }
    }
  }
}

TEST(bad_requests_are_refused) {
  const auto x = relaxing_path(100);
  CHECK(throws([&] { fit(Recording{x}); }));
  CHECK(throws([&] { fit({x, -1.0}); }));
  CHECK(throws([&] { fit({.x = x, .t = x}); }));
  CHECK(throws([&] { fit({x, step}, {Scheme::euler, Method::ukf}); }));
  CHECK(throws([&] { fit({x, step}, {}, {}, {.threads = -1}); }));
}

TEST(a_fit_whose_fields_contradict_each_other_is_refused) {
  const auto x = relaxing_path(2'000);
  const Fit sound = fit({x, step});
  validate(sound);
  const std::vector<void (*)(Fit&)> damages{
      [](Fit& f) { std::swap(f.drift, f.diffusion); },
      [](Fit& f) { f.method = Method::kf; },
      [](Fit& f) { f.kernel.sigma.reset(); },
      [](Fit& f) { f.measurement_noise = -1; },
      [](Fit& f) { std::swap(f.support.low, f.support.high); },
      [](Fit& f) { f.domain.high = HUGE_VAL; },
      [](Fit& f) { f.domain = {100, 101}; },
      [](Fit& f) { f.inliers.high = 0; },
      [](Fit& f) { f.lag = 0; },
      [](Fit& f) { f.step = NAN; },
      [](Fit& f) { f.longest_step = 0; },
      [](Fit& f) { f.bins.clear(); },
      [](Fit& f) { f.bins[3].x = NAN; },
      [](Fit& f) { std::ranges::reverse(f.bins); }};
  std::vector<double> path(10);
  for (const auto damage : damages) {
    Fit damaged = sound;
    damage(damaged);
    CHECK(throws([&] { equilibria(damaged); }));
    CHECK(throws([&] { density(damaged, path); }));
    CHECK(throws([&] { wells(damaged); }));
    CHECK(throws([&] { forecast(damaged, 0, 1); }));
    CHECK(throws([&] { passage_time(damaged, 0, 0.1); }));
    CHECK(throws([&] { simulate(damaged, step, {}, 1, path); }));
    CHECK(throws([&] { diagnose(damaged, {x, step}); }));
  }
}

TEST(a_summary_whose_fields_contradict_each_other_is_refused) {
  const auto x = relaxing_path(20'000);
  const std::vector<void (*)(SummaryState&)> damages{
      [](SummaryState& s) { s.arrays["range"][1] = 0; },
      [](SummaryState& s) { s.arrays["range"][0] = -HUGE_VAL; },
      [](SummaryState& s) { s.arrays["range"].clear(); },
      [](SummaryState& s) { s.samples /= 2; },
      [](SummaryState& s) { s.arrays["cells"][2] = 1e300; },
      [](SummaryState& s) { s.arrays["ladder_rows"][0] += 1; },
      [](SummaryState& s) { s.arrays["tail_x"].resize(10); },
      [](SummaryState& s) { s.arrays.erase("periods"); },
      [](SummaryState& s) { s.sampling.lag = 1; }};
  for (const auto damage : damages) {
    SummaryState state = summarize({x, step}).state();
    damage(state);
    CHECK(throws([&] { Summary{state}; }));
  }
}

TEST(a_curve_agrees_with_itself) {
  const auto path = relaxing_path(5'000);
  for (const Scheme scheme : {Scheme::kolmogorov, Scheme::euler}) {
    const Curve drift = fit({path, step}, {scheme}).drift;
    const std::vector<double> x{0.5, -30, -0.5, 30};
    constexpr std::size_t count = 2000;
    std::vector<double> value(4), spread(4), low(4), high(4), slope(4), draws(4 * count);
    drift.value(x, value);
    drift.std(x, spread);
    drift.interval(x, 0.95, low, high);
    drift.derivative(x, 1, slope);
    drift.sample(x, count, 1, draws);
    for (std::size_t i = 0; i < x.size(); ++i) {
      CHECK(std::abs((high[i] - low[i]) / spread[i] - 2 * 1.959964) < 1e-4);
      CHECK(std::abs((drift(x[i] + 1e-5) - drift(x[i] - 1e-5)) / 2e-5 - slope[i]) < 1e-3);
      double inside = 0;
      for (std::size_t k = 0; k < count; ++k)
        inside += low[i] < draws[4 * k + i] && draws[4 * k + i] < high[i];
      CHECK(std::abs(inside / count - 0.95) < 0.025);
    }
    CHECK(throws([&] { drift.value(x, draws); }));
  }
}

TEST(a_fit_gives_answers_and_explains_its_own_simulation) {
  const auto x = relaxing_path(40'000);
  const Fit result = fit({x, step});
  const auto states = equilibria(result);
  CHECK(states.size() == 1 && states[0].stable && std::abs(states[0].x) < 0.15);
  const std::vector<double> at{0, 100};
  const Profile law = density(result, at, Uncertainty{});
  CHECK(std::abs(law.value[0] - 0.564) < 0.05 && law.value[1] == 0);  // 1 / √π
  const PassageTime passage = passage_time(result, 1, 0);
  CHECK(std::abs(passage.value - 1.147) < 0.2);  // √π ∫₀¹ erfcx

  std::vector<double> path(40'000);
  simulate(result, step, {}, 1, path);
  CHECK(diagnose(result, {path, step}).ok());
  simulate([](double at_x) { return -at_x; }, [](double) { return 1.0; }, step, 0, 1, path);
  CHECK(is_relaxing(fit({path, step})));
}

TEST(a_fit_gives_rates_and_forecasts) {
  const Fit result = fit({relaxing_path(40'000), step});
  const Wells found = wells(result);
  CHECK(found.wells.size() == 1 && std::abs(found.wells[0].x) < 0.2);
  CHECK(std::abs(barrier(result, 0, 1).value - 1) < 0.25);  // The potential is x².
  CHECK(std::abs(restoring_rate(result).value - 1) < 0.2);
  CHECK(std::abs(relaxation_time(result).value - 1) < 0.2);

  const Forecast law = forecast(result, 1, 1);
  CHECK(std::abs(law.mean - 0.368) < 0.1 && std::abs(law.std - 0.658) < 0.05);
  CHECK(std::abs(law.quantile(0.5) - law.mean) < 0.02 &&
        std::abs(law.density(law.mean) - 0.6) < 0.05);
  // The entropy of a normal step of variance 0.0196.
  CHECK(std::abs(score(result, {relaxing_path(40'000, 2), step}) - 0.547) < 0.02);

  constexpr std::size_t count = 5'001, length = 51;
  std::vector<double> paths(count * length);
  CHECK(simulate(result, step, 1.0, 1, count, paths).empty());
  double mean = 0;
  for (std::size_t row = 1; row <= count; ++row) mean += paths[row * length - 1] / count;
  CHECK(std::abs(mean - law.mean) < 0.04);
  CHECK(throws([&] { simulate(result, step, 1.0, 1, 2, paths); }));
}

TEST(a_summary_is_the_same_however_it_is_cut) {
  const auto path = relaxing_path(40'000);
  const std::span<const double> x = path;
  const Fit whole = fit(summarize({x, step}));

  Summary streamed(step);
  for (std::size_t first = 0, size = 1; first < x.size(); first += size, size *= 3)
    streamed.extend(x.subspan(first, std::min(size, x.size() - first)));
  const Summary early = summarize({x.first(15'000), step});
  const Summary late = summarize({x.subspan(15'000), step});

  for (const Summary& pieces : {streamed, early.concat(late), Summary(streamed.state())}) {
    const Fit result = fit(pieces);
    CHECK(result.report.increments == x.size() - 1);
    CHECK(std::abs(result.drift(0.5) - whole.drift(0.5)) < 0.01);
  }
  CHECK(fit(early + late, {Scheme::ito15}).report.increments == x.size() - 2);
}

}  // namespace driftgp::tests
