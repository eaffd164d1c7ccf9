// Chooses the lag, weighs exact samples against a sensor, and reports.
#include <algorithm>
#include <functional>
#include <memory>

#include "field/pool.hpp"
#include "field/solver.hpp"
#include "field/summary.hpp"
#include "field/tuning.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"
#include "wording/remark.hpp"

namespace driftgp {
namespace detail::field {
namespace {

/// A cell's range is taken as this many of its standard deviations to either side.
constexpr double half_range = 2;
/// An angle that covers this share of its period is taken to go all the way round.
constexpr double whole_circle = 0.9;

void check_field_options(const FieldOptions& options, const FieldSampling& sampling) {
  const auto& noise = options.measurement_noise;
  if (noise.size() > 1 && std::ssize(noise) != sampling.variables)
    refuse("measurement_noise must be one number, or one for each of the ", sampling.variables,
           " variables, not ", noise.size());
  for (const double each : noise)
    if (!(each >= 0 && each < largest_value))
      refuse("measurement_noise must be finite and not negative, not ", each);
  if (const auto share = options.exposure; share && !(*share >= 0 && *share <= 1))
    refuse("exposure must lie between 0 and 1, not ", *share);
}

/// Makes `first` the Gaussian with the moments of a mixture, in which `second` has the `weight`.
/// They share the terms, and the bumps of the second come after `size` features of the first.
void mix(Surface& first, const Surface& second, double weight, std::size_t terms,
         std::size_t size) {
  const std::size_t whole = size + second.mean.size() - terms;
  std::vector<double> root, mean(whole), difference(whole);
  const auto add = [&](const Surface& part, double share, double sign, std::size_t shift) {
    const std::size_t own = part.mean.size();
    const auto place = [&](std::size_t k) { return k < terms ? k : k + shift; };
    for (std::size_t k = 0; k < own; ++k)
      mean[place(k)] += share * part.mean[k], difference[place(k)] += sign * part.mean[k];
    for (std::size_t row = 0; row < part.root.size(); row += own) {
      root.resize(root.size() + whole);
      for (std::size_t k = 0; k < own; ++k)
        root[root.size() - whole + place(k)] = std::sqrt(share) * part.root[row + k];
    }
  };
  add(first, 1 - weight, 1, 0), add(second, weight, -1, size - terms);
  for (const double each : difference) root.push_back(std::sqrt(weight * (1 - weight)) * each);
  first = {std::move(mean), std::move(root), hull(first.range, second.range)};
}

Solution mixture(Solution first, const Solution& second, double weight) {
  const Features features(first.basis);
  for (auto surfaces : {&Solution::drift, &Solution::log_variance, &Solution::correlation})
    for (std::size_t i = 0; i < (first.*surfaces).size(); ++i)
      mix((first.*surfaces)[i], (second.*surfaces)[i], weight, features.terms().size(),
          features.size());
  first.basis.bumps.insert(first.basis.bumps.end(), second.basis.bumps.begin(),
                           second.basis.bumps.end());
  if (weight > 0.5)
    first.drift_terms = second.drift_terms, first.variance_terms = second.variance_terms;
  for (int i = 0; i < most_coordinates; ++i) first.noise[i] = weight * second.noise[i];
  first.exposure = weight * second.exposure;
  first.converged = first.converged && second.converged;
  return first;
}

/// The models of one lag.
class Level {
 public:
  Level(FieldCells cells, const FieldSampling& sampling, const FieldOptions& options,
        const Execution& execution)
      : lag_(cells.lag), sampling_(sampling), states_(std::move(cells), sampling) {
    KnownSensor known{.exposure = options.exposure, .lag = lag_};
    bool has_sensor = lag_ > 1 || options.exposure.value_or(0) > 0;
    if (const auto& given = options.measurement_noise; !given.empty()) {
      known.noise.emplace();
      for (int i = 0; i < sampling.variables; ++i) {
        const double deviation = given[i % given.size()] / noise_unit(i);
        (*known.noise)[i] = deviation * deviation;
        has_sensor = has_sensor || deviation > 0;
      }
    }
    if (!has_sensor) {
      exact_.emplace(states_, std::nullopt, execution).survey();
      const auto update = [&] {
        probability_ = known.noise && known.exposure ? 0 : exact_->findings().sensor_probability;
      };
      if (update(); probability_ <= 1 - negligible_weight) exact_->settle(), update();
    }
    if (probability_ <= sensor_to_fit) return;
    sensed_.emplace(states_, known, execution).survey();
    weigh();
    if (defect() <= 1) settle();
  }

  /// The one of more weight.
  const Solver& model() const { return weight_ > 0.5 ? *sensed_ : *exact_; }
  /// The one that speaks for the lag. Exact samples cannot, where there is a sensor.
  const Solver& judge() const {
    return probability_ > 0.5 && !sensed_->diverged() ? *sensed_ : model();
  }
  const Findings& findings() const { return judge().findings(); }
  /// How many times over its limit the noise or the memory is.
  double defect() const {
    const Findings& found = findings();
    return std::max(found.noise / most_noise, std::abs(found.memory) / found.memory_allowed);
  }

  FieldFit finish() {
    settle();
    const bool exact = weight_ <= 1 - negligible_weight;
    Solution solution =
        exact ? exact_->solution(std::sqrt(std::max(probability_ - weight_, 0.)) * sensor_bias())
              : sensed_->solution();
    if (exact && weight_ > 0) solution = mixture(std::move(solution), sensed_->solution(), weight_);
    FieldFit fit{.sampling = sampling_,
                 .basis = std::move(solution.basis),
                 .drift = std::move(solution.drift),
                 .log_variance = std::move(solution.log_variance),
                 .correlation = std::move(solution.correlation),
                 .drift_terms = std::move(solution.drift_terms),
                 .variance_terms = std::move(solution.variance_terms),
                 .lag = lag_,
                 .exposure = solution.exposure,
                 .coarseness = model().coarseness(),
                 .occupancy = states_.occupancy()};
    for (int i = 0; i < sampling_.variables; ++i)
      fit.measurement_noise.push_back(std::sqrt(solution.noise[i]) * noise_unit(i));
    const auto& [counts, means, spreads] = fit.occupancy;
    fit.support.assign(sampling_.coordinates(), nowhere);
    for (std::size_t k = 0; k < means.size(); ++k) {
      Interval& range = fit.support[k % fit.support.size()];
      range = hull(range, {means[k] - half_range * spreads[k], means[k] + half_range * spreads[k]});
    }
    for (std::size_t a = 0; a < fit.support.size(); ++a)
      if (const double period = fit.basis.period[a];
          period > 0 && width(fit.support[a]) > whole_circle * period)
        fit.support[a] = {-period / 2, period / 2};
    fit.report.converged = solution.converged, fit.report.iterations = solution.sweeps;
    return fit;
  }

 private:
  /// A sensor that correlates neighbours by ρ scales the exact model's a and Q by about 1 - 2ρ.
  double sensor_bias() const { return 2 * exact_->findings().sensor_size; }

  /// The model with a sensor counts as far as a sensor is probable, and as far as it does better
  /// than the exact model's bias. At a coarse step it may not.
  void weigh() {
    weight_ = (probability_ - sensor_to_fit) / (1 - sensor_to_fit);
    if (!exact_ || exact_->diverged()) return;
    weight_ /= 1 + std::pow(sensed_->doubt() / sensor_bias(), 4);
    if (!(weight_ >= negligible_weight) || (sensed_->diverged() && weight_ < 0.5)) weight_ = 0;
  }

  void settle() {
    if (weight_ > 0) sensed_->settle(), weigh();
    if (weight_ <= 1 - negligible_weight) exact_->settle();
  }

  /// The noise of a sample that gives the standard w a variance of 1, after the mean over a block.
  double noise_unit(int variable) const {
    const double scale = states_.basis().scale[states_.layout().driven_axis(variable)];
    return scale *
           (sampling_.order == 1 ? std::sqrt(lag_) : lag_ * sampling_.dt * std::sqrt(lag_ / 2.));
  }

  int lag_;
  const FieldSampling& sampling_;
  States states_;
  std::optional<Solver> exact_, sensed_;
  double probability_ = 1, weight_ = 0;  ///< Of a sensor, and of the model that has one.
};

void add_remarks(FieldFit& fit, const Solver& model) {
  const Findings& found = model.findings();
  auto& [increments, dropped, converged, iterations, warnings, notes] = fit.report;
  if (fit.lag > 1 && !fit.sampling.lag) notes.push_back(remark(Code::field_lag_chosen, fit.lag));
  if (dropped > 0) warnings.push_back(remark(Code::field_wild_values, dropped));
  if (model.strain() > coarseness_to_warn || model.nonlinearity() > nonlinearity_to_warn)
    warnings.push_back(remark(Code::field_coarse_step, fit.coarseness, fit.lag > 1));
  if (std::abs(found.memory) > found.memory_allowed)
    warnings.push_back(remark(Code::field_memory, found.memory, fit.sampling.order == 1));
  if (!converged) warnings.push_back(remark(Code::field_not_converged));
  if (found.noise > noise_to_warn)
    warnings.push_back(remark(Code::field_strong_noise, std::sqrt(found.noise)));
}

FieldFit estimate(const std::function<FieldCells(std::size_t)>& cells_at,
                  const FieldSampling& sampling, const FieldOptions& options,
                  const Execution& execution) {
  check_field_options(options, sampling);
  check_threads(execution);
  const Layout layout(sampling);
  const double fewest = fewest_windows_per_coordinate * layout.coordinates;
  // The sweeps are short and their number is unknown, so they only give the chance to cancel.
  const Execution solving = stage_of(execution, 1, 1, 1);
  std::unique_ptr<Level> best;
  double increments = 0;
  std::uint64_t dropped = 0;
  for (std::size_t rung = 0, rungs = ladder_of(sampling).size(); rung < rungs; ++rung) {
    FieldCells cells = cells_at(rung);
    const double windows = count_windows(cells, layout);
    if (rung == 0 && windows < fewest)
      refuse("too little data: ", layout.coordinates, " numbers in a point need ", fewest,
             " runs of ", layout.span * cells.lag, " samples without a gap (they may overlap), ",
             "but there are ", windows);
    if (windows < fewest) break;
    if (rung == 0) dropped = cells.dropped;
    auto level = std::make_unique<Level>(std::move(cells), sampling, options, solving);
    const double strain = level->judge().strain(), defect = level->defect();
    const bool diverged = level->judge().diverged();
    if (best && (diverged || strain > coarseness_to_warn)) break;
    // Noise can be lived with, where averaging it away would make the step coarse.
    const bool bearable =
        level->findings().noise < noise_to_warn &&
        2 * strain > coarseness_to_bear_noise * std::sqrt(std::max(level->findings().noise, 1.)) &&
        std::abs(level->findings().memory) <= level->findings().memory_allowed;
    if (!best || defect < best->defect()) best = std::move(level), increments = windows;
    if (defect <= 1 || diverged || bearable) break;
  }
  FieldFit fit = best->finish();
  const auto is_finite = [](const Surface& each) { return std::isfinite(each.mean.front()); };
  if (!std::ranges::all_of(fit.drift, is_finite) ||
      !std::ranges::all_of(fit.log_variance, is_finite))
    refuse(
        "no smooth field could be fitted; check the columns for jumps, and for codes that stand "
        "for missing values");
  if (!(fit.coarseness < coarseness_to_refuse))
    refuse(
        "the step is too coarse: some variable all but forgets its state from one sample to the ",
        "next, so its drift cannot be told; sample faster, use a shorter lag, or leave it out");
  fit.report.increments = increments, fit.report.dropped = dropped;
  add_remarks(fit, best->model());
  return fit;
}

}  // namespace
}  // namespace detail::field

using namespace detail::field;

FieldFit fit_field(std::span<const Track> tracks, const FieldSampling& sampling,
                   const FieldOptions& options, const Execution& execution) {
  const FieldSummary checked(sampling);
  const TrackReader reader(pieces_of(tracks, sampling), sampling);
  const auto cells_at = [&](std::size_t rung) {
    return pool(reader, ladder_of(sampling)[rung], execution);
  };
  return estimate(cells_at, checked.state().sampling, options, execution);
}

FieldFit fit_field(const Track& track, const FieldSampling& sampling, const FieldOptions& options,
                   const Execution& execution) {
  return fit_field(std::span(&track, 1), sampling, options, execution);
}

FieldFit fit_field(const FieldSummary& summary, const FieldOptions& options,
                   const Execution& execution) {
  const FieldSummaryState& state = summary.state();
  Track columns;
  const TrackReader reader = unpooled_rows(state, columns);
  const auto cells_at = [&](std::size_t rung) {
    FieldCells cells = pool(reader, ladder_of(state.sampling)[rung], execution);
    if (!state.ladder.empty()) add_cells(cells, state.ladder[rung], reader.layout());
    return cells;
  };
  return estimate(cells_at, state.sampling, options, execution);
}

}  // namespace driftgp
