// Prints the name, seconds and bytes of each feature: in_cpp N SECONDS DT X.npy T.npy FEATURE...
// T.npy is empty for a regular step.
// Each feature does the work of its namesake in in_python.py.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <driftgp/driftgp.hpp>
#include <driftgp/storage.hpp>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using namespace driftgp;
using Call = std::function<void()>;

// As in features.py, data.py and running.py.
constexpr std::size_t chunk = 1 << 16, short_chunk = 1000, several = 10, paths = 100,
                      field_samples = 10'000;
constexpr double spring = 0.5, slow = 25;

/// The last n doubles of a file, which for a .npy are its values.
std::vector<double> read_npy(const char* path, std::size_t n) {
  std::vector<double> values(n);
  const auto bytes = static_cast<std::streamsize>(n * sizeof(double));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.seekg(-bytes, std::ios::end).read(reinterpret_cast<char*>(values.data()), bytes);
  return values;
}

struct Data {
  double dt;
  std::vector<double> x, t;

  Recording piece(std::size_t start, std::size_t size) const {
    size = std::min(size, x.size() - start);
    const Samples samples(x.data() + start, size);
    if (t.empty()) return {.x = samples, .dt = dt};
    return {.x = samples, .t = std::span(t).subspan(start, size)};
  }
};

std::vector<double> simulated(std::size_t n, double dt) {
  std::vector<double> path(n);
  simulate([](double x) { return 3 * (x - x * x * x); }, [](double) { return 1.0; }, dt, 1.0, 0,
           path);
  return path;
}

Call save_and_load(const Saveable& result) {
  return [=] {
    save(result, "result.driftgp");
    load("result.driftgp");
  };
}

/// The two variables are the recording and its reverse.
Call of_field(const std::string& feature, const Data& data) {
  const std::size_t n = data.x.size();
  const FieldSampling sampling{.dt = data.dt, .variables = 2};
  const auto piece = [&data, n](std::size_t start, std::size_t size) {
    size = std::min(size, n - start);
    return Track{{&data.x[start], size}, {&data.x[n - 1 - start], size, -1}};
  };
  const Track whole = piece(0, n);
  if (feature == "field") return [=] { fit_field(whole, sampling); };
  if (feature == "field_stream")
    return [=] {
      FieldSummary summary(sampling);
      for (std::size_t k = 0; k < n; k += chunk) summary.extend(piece(k, chunk));
    };
  if (feature == "field_answers")
    return [own = fit_field(whole, sampling)] { field_equilibria(own), field_formula(own); };
  const std::vector<double> x = simulated(field_samples, data.dt);
  const FieldFit found = fit_field(Track{x, {&x.back(), x.size(), -1}}, sampling);
  if (feature == "field_diagnose") return [=] { diagnose(found, {&whole, 1}); };
  if (feature == "field_simulate")
    return [=] {
      std::vector<double> path(2 * n);
      simulate(found, {n, sampling.dt}, path);
    };
  if (feature != "field_values") throw std::invalid_argument("no feature " + feature);
  std::vector<double> points;
  for (std::size_t k = 0; k < n; ++k) points.insert(points.end(), {data.x[k], data.x[n - 1 - k]});
  return [=] {
    evaluate_field(found, Quantity::drift, points);
    evaluate_field(found, Quantity::diffusion, points);
  };
}

Call of_several(const std::string& feature, const Data& data) {
  const std::size_t n = data.x.size();
  std::vector<Recording> pieces;
  for (std::size_t k = 0; k < several; ++k)
    pieces.push_back(data.piece(k * n / several, n / several));
  if (feature == "fit_many") return [=] { fit_many(pieces); };
  std::vector<Fit> fits;
  for (const Outcome& outcome : fit_many(pieces))
    if (const Fit* found = std::get_if<Fit>(&outcome)) fits.push_back(*found);
  std::vector<Fit> groups[2];
  for (std::size_t k = 0; k < fits.size(); ++k) groups[k % 2].push_back(fits[k]);
  if (feature == "compare") return [=] { compare(groups[0], groups[1]); };
  return [=] {
    for (const Fit& found : fits) features(found);
  };
}

Call asked_of(const Fit& found, const std::string& feature, std::size_t n, double dt) {
  const auto [low, high] = found.support;
  std::vector<double> xs(feature.starts_with("curve") ? n : 200);
  std::mt19937_64 engine;
  for (double& x : xs) x = std::uniform_real_distribution(low, high)(engine);
  const double start = (2 * low + high) / 3, target = (low + 2 * high) / 3;

  if (feature == "curve")
    return [=] {
      std::vector<double> value(n), slope(n), below(n), above(n);
      found.drift.value(xs, value);
      found.drift.derivative(xs, 1, slope);
      found.diffusion.interval(xs, 0.95, below, above);
    };
  if (feature == "curve_sample")
    return [=] {
      std::vector<double> draws(10 * n);
      found.drift.sample(xs, 10, 0, draws);
    };
  if (feature == "equilibria") return [=] { equilibria(found, 0.5); };
  if (feature == "density")
    return [=] {
      density(found, xs, Uncertainty{});
      potential(found, xs, Uncertainty{});
    };
  if (feature == "passage_time") return [=] { passage_time(found, start, target); };
  if (feature == "wells") return [=] { wells(found); };
  if (feature == "barrier") return [=] { barrier(found, start, target); };
  if (feature == "rates") return [=] { restoring_rate(found), relaxation_time(found); };
  if (feature == "forecast") return [=] { forecast(found, start, 1.0); };
  if (feature == "test") return [=] { test(found, {NamedForm::cubic, NamedForm::constant}); };
  if (feature == "formula") return [=] { formula(found); };
  if (feature == "save_load") return save_and_load(found);
  if (feature == "paths")
    return [=] {
      std::vector<double> all(std::max(n, 2 * paths));
      simulate(found, dt, {}, 0, paths, all);
    };
  if (feature == "fit_simulate")
    return [=] {
      std::vector<double> path(n);
      simulate(found, dt, {}, 0, path);
    };
  throw std::invalid_argument("no feature " + feature);
}

/// The call to time. What it needs is made here, outside the timing.
Call prepared(const std::string& feature, const Data& data) {
  const std::size_t n = data.x.size();
  const Recording whole = data.piece(0, n);
  const auto given = [](Scheme scheme, Method method) {
    return Options{scheme, method, Matern{2.5, 1.2, 3.0}, 1.0};
  };
  const std::map<std::string, Options> fits{{"fit", {}},
                                            {"euler", given(Scheme::euler, Method::kf)},
                                            {"ukf", given(Scheme::ito15, Method::ukf)},
                                            {"ckf", given(Scheme::ito15, Method::ckf)},
                                            {"iplf", given(Scheme::ito15, Method::iplf)},
                                            {"ipls", given(Scheme::ito15, Method::ipls)},
                                            {"euler_learned", {Scheme::euler}},
                                            {"ipls_learned", {Scheme::ito15}}};

  if (fits.contains(feature)) return [whole, options = fits.at(feature)] { fit(whole, options); };
  if (feature == "fit_lag") return [=] { fit(whole, {}, {.lag = 5}); };
  if (feature.starts_with("field")) return of_field(feature, data);
  if (feature == "fit_force") {
    std::vector<double> force = data.x;
    for (double& value : force) value *= -spring;
    return [=] { fit(Recording{whole.x, whole.dt, whole.t, force}); };
  }
  if (feature == "summarize") return [=] { summarize(whole); };
  if (feature == "stream" || feature == "short_chunks")
    return [=, &data, size = feature == "stream" ? chunk : short_chunk] {
      Summary summary(whole.dt);
      for (std::size_t k = 0; k < n; k += size) {
        const Recording next = data.piece(k, size);
        summary.extend(next.x, next.t);
      }
    };
  if (feature == "save_summary") return save_and_load(summarize(whole));
  if (feature == "fit_many" || feature == "features" || feature == "compare")
    return of_several(feature, data);
  const Windowing windowing{n / 4, n / 16};
  if (feature == "fit_windows") return [=] { fit_windows(whole, windowing); };
  if (feature == "trend")
    return [=, windows = fit_windows(whole, windowing)] { trend(windows, windowing); };
  if (feature == "simulate") return [n, dt = data.dt] { simulated(n, dt); };
  const Fit found = fit(whole);
  if (feature == "diagnose") return [=] { diagnose(found, whole); };
  if (feature == "score") return [=] { score(found, whole); };
  return asked_of(found, feature, n, data.dt);
}

long peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) continue;
  long kilobytes = 0;
  status >> kilobytes;
  return 1024 * kilobytes;
}

void report(const std::string& feature, const Data& data, double budget) {
  const Call call = prepared(feature, data);
  std::ofstream("/proc/self/clear_refs") << "5";  // Resets the peak.
  const long before = peak_bytes();
  long memory = 0;
  double best = 0, total = 0;
  for (int run = 0; total < (run > 1 ? budget : slow * budget); ++run) {
    const auto start = std::chrono::steady_clock::now();
    call();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    if (run == 0) memory = peak_bytes() - before;
    best = run == 0 ? took.count() : std::min(best, took.count());
    total += took.count();
  }
  std::cout << feature << ' ' << best << ' ' << memory << std::endl;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 7) {
    std::cerr << "usage: in_cpp N SECONDS DT X.npy T.npy FEATURE...\n";
    return 2;
  }
  const std::size_t n = std::stoul(arguments[1]);
  const Data data{std::stod(arguments[3]), read_npy(arguments[4], n),
                  *arguments[5] ? read_npy(arguments[5], n) : std::vector<double>{}};
  // Each feature runs in a child, so that its peak memory is its own.
  for (int i = 6; i < count; ++i) {
    if (fork() == 0) return report(arguments[i], data, std::stod(arguments[2])), 0;
    wait(nullptr);
  }
}
