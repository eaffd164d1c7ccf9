// Does a field explain a recording?
//
// A residual is a step less the trapezoid of the drift over it, in units of b √Δ. The same is
// computed for a twin that is simulated from the fit, so whatever the length of the step and the
// sensor do to residuals is in both. Each statistic is a mean over the residuals, and its error
// comes from the scatter of that mean over successive parts of the recording.
#include <algorithm>
#include <functional>
#include <utility>

#include "driftgp/field_answers.hpp"
#include "field/tracks.hpp"
#include "field/walker.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"
#include "wording/remark.hpp"

namespace driftgp {
namespace detail::field {
namespace {

constexpr std::size_t stretch_count = 64, stretch_length = 512, fewest_residuals = 50;
constexpr int periods = 8, parts_per_period = 16, bins = 6, longest_lag = 32;
constexpr int exposure_parts = 6;  // Of a step of the twin.
/// A difference is reported if it is this many errors, and large enough to matter.
constexpr double beyond_chance = 5;
constexpr double matter_outside = 0.02, matter_correlation = 0.05, matter_ratio = 0.25,
                 matter_tail = 0.001, matter_drift = 0.3;

struct Residual {
  Point value{};   ///< For each variable.
  Point origin{};  ///< The standard state before any noise that is in the step.
  double sample = 0, drift_square = 0;
  std::size_t follows = 0;  ///< The residuals just before it, with no gap.
  bool outside = false;
};

using Rows = std::span<const double>;

std::vector<Point> states_of(Rows rows, const Layout& layout, double step) {
  std::vector<Point> states(rows.size() / layout.columns - (layout.order - 1));
  for (std::size_t k = 0; k < states.size(); ++k) {
    for (int i = 0; i < layout.columns; ++i) {
      const double now = rows[k * layout.columns + i],
                   next = rows[(k + layout.order - 1) * layout.columns + i];
      states[k][layout.axis_of(i)] = (now + next) / 2;
      if (layout.order == 2 && i < layout.variables)
        states[k][layout.variables + i] = (next - now) / step;
    }
  }
  return states;
}

void add_residuals(Law& law, Rows rows, double first_sample, std::vector<Residual>& out) {
  const FieldFit& fit = law.fit();
  const Layout& layout = law.layout();
  const double step = fit.lag * fit.sampling.dt;
  const std::vector<Point> states = states_of(rows, layout, step);
  Point early = law.drift(states[layout.order].data());
  for (std::size_t k = layout.order; k + 1 < states.size(); ++k) {
    const Point late = law.drift(states[k + 1].data()), b = law.diffusion(states[k].data());
    Residual each{.sample = first_sample + k * fit.lag,
                  .follows = k - layout.order,
                  .outside = law.distance_from_data(states[k]) > 0};
    for (int i = 0; i < layout.variables; ++i) {
      const int w = layout.driven_axis(i);
      const double unit = b[i] * std::sqrt(step), drift = step * (early[i] + late[i]) / 2 / unit;
      each.value[i] = (states[k + 1][w] - states[k][w]) / unit - drift;
      each.drift_square += drift * drift / layout.variables;
    }
    for (int a = 0; a < layout.coordinates; ++a) {
      const double offset = states[k - layout.order][a] - fit.support[a].low,
                   period = layout.axis_periods[a];
      each.origin[a] =
          period > 0 ? wrapped(offset, period) / period + 0.5 : offset / width(fit.support[a]);
    }
    out.push_back(each), early = late;
  }
}

/// The rows that the fit's sensor would give, from the same start and under the same inputs.
std::vector<double> twin_of(Law& law, Rows rows, std::size_t substeps, Random& random) {
  const FieldFit& fit = law.fit();
  const Layout& layout = law.layout();
  const double step = fit.lag * fit.sampling.dt,
               exposed = 1 - (1 - fit.exposure) / (fit.lag * fit.lag);
  const int parts = exposed > 0 ? exposure_parts : 0;
  std::vector<double> twin(rows.begin(), rows.end());
  Point state = states_of(rows.first(2 * layout.columns), layout, step).front(), goal{};
  for (std::size_t k = 0; k < twin.size(); k += layout.columns) {
    for (int i = layout.variables; i < layout.columns; ++i) goal[layout.axis_of(i)] = rows[k + i];
    const auto move = [&](double share, double share_left) {
      Point target = goal;
      for (int a = 0; a < layout.coordinates; ++a)
        target[a] = state[a] + (goal[a] - state[a]) * share / share_left;
      advance(law, random, share * step, std::ceil(share * substeps), target, state);
    };
    if (k > 0 && exposed < 1) move(1 - exposed, 1 - exposed / 2);
    Point seen = state;
    for (int part = 0; part < parts; ++part) {  // The trapezoid rule.
      move(exposed / parts, exposed / 2);
      for (int i = 0; i < layout.variables; ++i)
        seen[i] = (part == 0 ? seen[i] / (2 * parts) : seen[i]) +
                  state[i] / (part + 1 == parts ? 2 * parts : parts);
    }
    for (int i = 0; i < layout.variables; ++i)
      twin[k + i] = seen[i] + fit.measurement_noise[i] / std::sqrt(fit.lag) * random.normal();
  }
  return twin;
}

struct Series {
  std::vector<Residual> recorded, simulated;
};

Series examine(const FieldFit& fit, std::span<const Track> tracks, const Execution& execution) {
  Law shared(fit);
  const Layout& layout = shared.layout();
  const TrackReader reader(pieces_of(tracks, fit.sampling), fit.sampling);
  const std::size_t span = 2 * layout.order + 1,
                    substeps = count_substeps(shared, fit.lag * fit.sampling.dt);
  const auto runs = spread_runs(runs_of(reader.pieces(), fit.lag, span, stretch_length),
                                stretch_count, stretch_length);
  std::vector<double> offsets{0};
  for (const Piece& piece : reader.pieces()) offsets.push_back(offsets.back() + piece.rows());
  std::vector<Series> parts(stretch_count);
  parallel_for(stretch_count, execution, [&](std::size_t part) {
    Law law = shared;
    Random random(0, Stream::twin, part);
    std::vector<double> rows, scratch;
    for (auto r = part * runs.size() / stretch_count; r < (part + 1) * runs.size() / stretch_count;
         ++r) {
      const std::size_t count = runs[r].last - runs[r].first + span - 1, columns = layout.columns;
      rows.resize(count * columns);
      reader.read(runs[r].piece, fit.lag, runs[r].first, count, rows.data(), scratch);
      for (std::size_t first = 0, k = 0; k <= count; ++k) {
        if (k < count && !std::isnan(strict_range(&rows[k * columns], columns).low)) continue;
        if (k - first >= span) {
          const Rows unbroken(&rows[first * columns], (k - first) * columns);
          const double sample = offsets[runs[r].piece] + (runs[r].first + first) * fit.lag;
          add_residuals(law, unbroken, sample, parts[part].recorded);
          add_residuals(law, twin_of(law, unbroken, substeps, random), sample,
                        parts[part].simulated);
        }
        first = k + 1;
      }
    }
  });
  Series all;
  for (const Series& part : parts)
    for (auto series : {&Series::recorded, &Series::simulated})
      (all.*series).insert((all.*series).end(), (part.*series).begin(), (part.*series).end());
  if (all.recorded.size() < fewest_residuals)
    refuse("too little data: a diagnosis needs ", fewest_residuals, " steps, but there are ",
           all.recorded.size());
  return all;
}

/// A statistic at several places, for one variable.
class Statistic {
 public:
  /// NaN where a residual takes no part. Earlier residuals lie before it in memory.
  using Value = std::function<double(const Residual*)>;

  Statistic(const Series& series, int own) : variable(own), series_(&series) {}

  /// Over the given period of the recording, or all of it.
  void add(double place, const Value& value, int period = -1) {
    const std::size_t size = series_->recorded.size(), all = periods * parts_per_period;
    const std::size_t first = std::max(period, 0) * parts_per_period,
                      count = period < 0 ? all : parts_per_period;
    double means[2], variance = 0;
    for (int side = 0; const auto* residuals : {&series_->recorded, &series_->simulated}) {
      ArrayXd sums = ArrayXd::Zero(count), counts = sums;
      for (std::size_t part = 0; part < count; ++part)
        for (auto k = (first + part) * size / all; k < (first + part + 1) * size / all; ++k)
          if (const double x = value(&(*residuals)[k]); !std::isnan(x))
            sums[part] += x, ++counts[part];
      const double total = counts.sum(), used = (counts > 0).count();
      if (used < parts_per_period / 2) return;
      means[side] = sums.sum() / total;
      variance +=
          (sums - means[side++] * counts).square().sum() / (total * total) * used / (used - 1);
    }
    table.at.push_back(place), table.error.push_back(std::sqrt(variance));
    table.observed.push_back(means[0]), table.expected.push_back(means[1]);
  }

  /// Finds the place that departs furthest, where above 1 is a finding.
  void judge(const std::function<double(double expected)>& matters) {
    for (std::size_t k = 0; k < table.at.size(); ++k) {
      const double limit = std::max(beyond_chance * table.error[k], matters(table.expected[k]));
      const double own = std::abs(table.observed[k] - table.expected[k]) / limit;
      if (own > departure)
        departure = own, at = table.at[k], observed = table.observed[k],
        expected = table.expected[k];
    }
  }

  int variable;
  Comparison table{};
  double departure = 0, at = 0, observed = 0, expected = 0;

 private:
  const Series* series_;
};

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

class Examiner {
 public:
  Examiner(const FieldFit& fit, const Series& series) : fit_(fit), series_(series) {
    const double size = series.recorded.size();
    for (const Residual& each : series.recorded)
      outside += each.outside / size, drift_ += each.drift_square / size;
    drift_ = std::sqrt(drift_);
    for (int i = 0; i < fit.sampling.variables; ++i) {
      Statistic square(series, i);
      square.add(0, [i](const Residual* r) { return r->value[i] * r->value[i]; });
      sizes_[0][i] = square.table.observed[0], sizes_[1][i] = square.table.expected[0];
    }
  }

  /// Of the variable that departs furthest.
  Statistic worst(void (Examiner::*measure)(Statistic&) const) const {
    Statistic found(series_, 0);
    for (int i = 0; i < fit_.sampling.variables; ++i) {
      Statistic own(series_, i);
      (this->*measure)(own);
      if (i == 0 || own.departure > found.departure) found = own;
    }
    return found;
  }

  void scatter(Statistic& s) const {
    s.add(0, [&](const Residual* r) { return std::pow(r->value[s.variable], 2); });
    s.judge([](double expected) { return matter_ratio * expected; });
  }
  void autocorrelation(Statistic& s) const {
    for (int lag = 1; lag <= longest_lag; lag += (lag + 1) / 2)
      s.add(lag * fit_.lag, [&](const Residual* r) {
        return std::cmp_less(r->follows, lag) ? absent : unit(r, s) * unit(r - lag, s);
      });
    s.judge([](double) { return matter_correlation; });
  }
  void horizons(Statistic& s) const {
    for (int length = 1; length <= longest_lag; length *= 2) {
      s.add(length * fit_.lag, [&](const Residual* r) {
        if ((r->follows + 1) % length > 0) return absent;
        double sum = 0;
        for (int k = 0; k < length; ++k) sum += unit(r - k, s);
        return sum * sum / length;
      });
    }
    s.judge([](double expected) { return 2 * matter_ratio * expected; });
  }
  void tails(Statistic& s) const {
    for (int beyond = 3; beyond <= 7; ++beyond)
      s.add(beyond, [&](const Residual* r) { return std::abs(unit(r, s)) > beyond; });
    s.judge([](double expected) { return std::max(2 * expected, matter_tail); });
  }
  void period_means(Statistic& s) const {
    for (int p = 0; p < periods; ++p)
      s.add(middle(p), [&](const Residual* r) { return unit(r, s); }, p);
    s.judge([&](double) { return matter_drift * drift_; });
  }
  void period_noise(Statistic& s) const {
    for (int p = 0; p < periods; ++p)
      s.add(middle(p), [&](const Residual* r) { return std::abs(unit(r, s)); }, p);
    s.judge([](double expected) { return matter_ratio / 2 * expected; });
  }
  void local_means(Statistic& s) const {
    for (int a = 0; a < fit_.sampling.coordinates(); ++a) {
      for (int bin = 0; bin < bins; ++bin) {
        s.add(a, [&](const Residual* r) {
          return std::clamp(std::floor(r->origin[a] * bins), 0., bins - 1.) == bin
                     ? r->value[s.variable]
                     : absent;
        });
      }
    }
    s.judge([&](double) { return matter_drift * drift_; });
  }

  double outside = 0;

 private:
  /// Relative to the size of all the residuals of its own series.
  double unit(const Residual* r, const Statistic& s) const {
    const Residual* twin = series_.simulated.data();
    const bool simulated = !std::less{}(r, twin) && std::less{}(r, twin + series_.simulated.size());
    return r->value[s.variable] / std::sqrt(sizes_[simulated][s.variable]);
  }
  double middle(int period) const {
    return series_.recorded[(2 * period + 1) * series_.recorded.size() / (2 * periods)].sample;
  }

  const FieldFit& fit_;
  const Series& series_;
  Point sizes_[2]{};
  double drift_ = 0;
};

}  // namespace
}  // namespace detail::field

Diagnosis diagnose(const FieldFit& fit, std::span<const Track> tracks, const Execution& execution) {
  using namespace detail;
  using namespace detail::field;
  using enum Code;
  const Series series = examine(fit, tracks, execution);
  const Examiner examiner(fit, series);
  Diagnosis diagnosis{.increments = series.recorded.size()};
  const auto report = [&](bool found, Fault fault, const Remark& message, const Remark& advice) {
    if (found) diagnosis.findings.push_back({fault, message, advice});
    return found;
  };
  const Remark more_state = remark(advise_more_state, fit.sampling.order == 1);
  report(examiner.outside > matter_outside, Fault::range,
         remark(field_out_of_range, 100 * examiner.outside), remark(advise_on_range));
  const Statistic tails = examiner.worst(&Examiner::tails);
  report(tails.departure > 1 && tails.observed > tails.expected, Fault::jumps,
         remark(field_heavy_tails, tails.variable, 100 * tails.observed, tails.at),
         remark(advise_on_jumps));
  const Statistic means = examiner.worst(&Examiner::period_means),
                  noise = examiner.worst(&Examiner::period_noise);
  const bool of_noise = noise.departure > means.departure;
  report(std::max(means.departure, noise.departure) > 1, Fault::change,
         remark(field_changes, (of_noise ? noise : means).variable, of_noise),
         remark(advise_time_input));
  const Statistic links = examiner.worst(&Examiner::autocorrelation),
                  sums = examiner.worst(&Examiner::horizons);
  if (!report(links.departure > 1, Fault::autocorrelation,
              remark(field_correlated, links.variable, links.observed - links.expected, links.at),
              more_state))
    report(sums.departure > 1, Fault::memory,
           remark(field_errors_grow, sums.variable, sums.observed / sums.expected, sums.at),
           more_state);
  const Statistic scatter = examiner.worst(&Examiner::scatter),
                  local = examiner.worst(&Examiner::local_means);
  report(
      scatter.departure > 1, Fault::misfit,
      remark(field_wrong_scatter, scatter.variable, std::sqrt(scatter.observed / scatter.expected)),
      remark(advise_own_field));
  report(local.departure > 1, Fault::misfit, remark(field_wrong_drift, local.variable, local.at),
         remark(advise_own_field));
  diagnosis.autocorrelation = links.table, diagnosis.horizons = sums.table,
  diagnosis.tails = tails.table;
  diagnosis.periods = means.table, diagnosis.noise = noise.table;
  return diagnosis;
}

}  // namespace driftgp
