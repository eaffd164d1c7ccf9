#include "diagnose/change.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnose/breaks.hpp"
#include "diagnose/crossings.hpp"
#include "diagnose/sums.hpp"
#include "input/slice.hpp"

namespace driftgp::detail {
namespace {

/// In standard deviations of a residual: a change in their mean size that alters b by 5%.
constexpr double noise_that_matters = 0.04;
/// Periods that differ by this many times chance, on either side of a break, show further changes.
constexpr double restless_periods = 3;
/// With fewer increments, the error of a recording's own b is over 7%.
constexpr double fewest_to_fit = 100;
/// A recording is searched for a change if it holds this share of the samples.
constexpr double searched_share = 1. / 32;

void tabulate_periods(Examination& exam) {
  const double length =
      std::ceil(exam.data.count / std::clamp(std::floor(exam.data.count / 50), 2., 32.));
  const double due = exam.twin.scale;
  const Series& series = exam.data.series;
  const std::span<const float> raw = exam.data.raw;
  for (std::size_t first = 0, last = 0, left = exam.data.count; left > 0; first = last) {
    const std::size_t count = std::min<std::size_t>(length, left);
    last = series.after(first, count), left -= count;
    const double sum = sum_over(first, last, [r = raw.data()](std::size_t i) { return r[i]; });
    const double at = series.index(std::midpoint(first, last)), error = due / std::sqrt(count);
    append(exam.diagnosis.periods, at, sum / count, 0, error);
    append(exam.diagnosis.noise, at,
           std::sqrt(sum_of_squares(raw.subspan(first, last - first)) / count), due,
           error * std::sqrt(0.5));
  }
}

/// The standard error of the log of the mean squared residual, as the periods show it.
double error_between_periods(const Comparison& noise) {
  RunningMean squares;
  for (const double size : noise.observed) squares.add(size * size);
  return squares.estimate().error / squares.mean();
}

std::vector<float> sizes_of(const Residuals& residuals) {
  std::vector<float> sizes(residuals.winsorized.size());
  std::ranges::transform(residuals.winsorized, sizes.begin(), [](float r) { return std::abs(r); });
  return sizes;
}

double mean_size(const Residuals& residuals, std::size_t first, std::size_t last) {
  const auto size = [r = residuals.raw.data()](std::size_t i) { return std::abs(r[i]); };
  return sum_over(first, last, size) /
         std::max<double>(residuals.series.increments(first, last), 1);
}

/// The strongest break within some parts of a series.
struct Change : Break {
  const Series* series = nullptr;
  Series::Part part{};
};

/// Searches each long recording or, if `joined`, all of them laid end to end.
struct Search {
  const Examination& exam;
  bool joined;

  std::vector<Series::Part> parts(const Series& series) const {
    std::vector<Series::Part> found = joined ? std::vector{series.whole()} : series.parts;
    std::erase_if(found, [&](const Series::Part& part) {
      return part.last - part.first < searched_share * series.size();
    });
    return found;
  }

  Change drift(const Twins& twins) const {
    const Residuals& residuals = twins.data;
    // Measurement noise cancels along a sum of residuals.
    const double least =
        std::clamp(1 + 2 * autocorrelation(residuals.winsorized, 1).value, 0.2, 1.);
    // Under memory, periods differ anyway, and a break must stand out from that.
    const bool restless = exam.shows_memory();
    const Interval quartiles{twins.edges[Residuals::bands / 4 - 1],
                             twins.edges[3 * Residuals::bands / 4 - 1]};
    const std::vector<Series::Part> searched = parts(residuals.series);
    Change best;
    for (const Series::Part& part : searched) {
      Break found = find_break(residuals, residuals.winsorized, part, searched.size(), least);
      if (!(found.evidence > 1)) continue;
      // A path that seldom returns, like a random walk, has few samples wherever it happened to
      // move fast. That inflates the evidence by chance; the allowance is from simulated walks.
      const double chance = 1 + 1 / std::max(count_crossings(residuals, part, quartiles), 1.);
      found.evidence /= std::max(chance, restless ? 2 * found.unrest : 1);
      if (found.evidence > best.evidence) best = {found, &residuals.series, part};
    }
    return best;
  }

  std::optional<Change> drift() const {
    Change best = drift(exam.fine);
    if (&exam.wide != &exam.fine)
      best = std::ranges::max(best, drift(exam.wide), {}, &Break::evidence);
    return best.evidence > 1 ? std::optional(best) : std::nullopt;
  }

  std::optional<Change> noise(std::span<const float> sizes) const {
    const std::vector<Series::Part> searched = parts(exam.data.series);
    std::optional<Change> best;
    for (const Series::Part& part : searched) {
      const Break found = find_break(exam.data, sizes, part, searched.size(), 1);
      if (found.evidence > (best ? best->evidence : 1) &&
          found.size > noise_that_matters * exam.data.scale)
        best = {found, &exam.data.series, part};
    }
    return best;
  }
};

Remark dated(const Examination& exam, const Change& change, bool drift, bool noise, bool allowed) {
  const Recording& recording = exam.recordings[change.part.recording];
  const std::size_t sample = change.series->index(change.at) - change.part.offset;
  const auto time = [&](std::size_t i) { return time_of(recording, i); };
  return remark(Code::law_changes, drift, noise, exam.recordings.size() > 1, change.part.recording,
                sample, time(sample), time(recording.x.size - 1) - time(0),
                change.unrest > restless_periods, allowed, drift && exam.shows_memory());
}

/// How far the quietest or the loudest period lies from the `overall` size of the residuals. The
/// periods are the two sides of the change, and blocks long enough to give their size to 3%.
Departure uneven_periods(const Residuals& residuals, const Change& change, double overall) {
  Interval sizes{1, 1};
  const auto include = [&](std::size_t first, std::size_t last) {
    if (const double size = mean_size(residuals, first, last) / overall; size > 0)
      sizes = hull(sizes, {size, size});
  };
  include(change.part.first, change.at), include(change.at, change.part.last);
  const std::size_t length = residuals.raw.size(), blocks = std::min<std::size_t>(length / 600, 8);
  for (std::size_t k = 0; k < blocks; ++k) include(k * length / blocks, (k + 1) * length / blocks);
  return {std::log(std::max(sizes.high, 1 / sizes.low)), 0,
          remark(Code::periods_differ, sizes.low, sizes.high)};
}

/// Whether the drift differs between recordings: in its level, or in its pull towards the middle.
bool drifts_differ(const Residuals& residuals) {
  std::vector<float> outwards = residuals.winsorized;
  for (std::size_t i = 0; i < outwards.size(); ++i)
    outwards[i] *= residuals.band[i] - (Residuals::bands - 1) / 2.;
  return spread_between_recordings(residuals, residuals.winsorized) > 0 ||
         spread_between_recordings(residuals, outwards) > 0;
}

}  // namespace

std::vector<Departure> check_change(Examination& exam) {
  tabulate_periods(exam);
  const std::vector<float> sizes = sizes_of(exam.data);
  const double overall = mean_size(exam.data, 0, sizes.size());
  const auto allowed = [&](bool drift_too) {
    return !drift_too && exam.bands_allow(error_between_periods(exam.diagnosis.noise));
  };
  std::vector<Departure> departures;

  const Search within{exam, false};
  const std::optional<Change> drift = within.drift(), noise = within.noise(sizes);
  if (drift || noise) {
    const bool is_allowed = allowed(drift.has_value());
    exam.add(Fault::change,
             dated(exam, drift ? *drift : *noise, drift.has_value(), noise.has_value(), is_allowed),
             remark(Code::advise_windows), is_allowed);
  }
  if (noise) departures.push_back(uneven_periods(exam.data, *noise, overall));
  if (exam.data.series.parts.size() < 2) return departures;

  // Recordings too short to tell one by one may still differ as the list goes on.
  const Search across{exam, true};
  const double spread = spread_between_recordings(exam.data, sizes);
  const bool in_noise =
      spread > noise_that_matters / 2 * exam.data.scale || (!noise && across.noise(sizes));
  const bool in_drift = drifts_differ(exam.wide.data) || (!drift && across.drift());
  if (in_drift || in_noise) {
    const bool is_allowed = allowed(in_drift);
    exam.add(
        Fault::change, remark(Code::recordings_differ, in_drift, in_noise, is_allowed),
        remark(Code::advise_many, exam.data.count < fewest_to_fit * exam.data.series.parts.size()),
        is_allowed);
  }
  if (spread > 0)
    departures.push_back(
        {std::log1p(spread / overall), 0, remark(Code::tracks_differ, 100 * spread / overall)});
  return departures;
}

}  // namespace driftgp::detail
