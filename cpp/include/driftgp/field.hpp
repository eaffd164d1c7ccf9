// Several variables: dx = a(x, u) dt + B(x, u) dW, or with inertia dv = a(x, v, u) dt + B dW.
//
//   const auto field = driftgp::fit_field(driftgp::Track{x, y}, {.dt = 0.01, .variables = 2});
//   const auto a = driftgp::evaluate_field(field, driftgp::Quantity::drift, point);
//
// A point is (x…, v… if the order is 2, inputs…, the time if it is an input). Arrays of points and
// of results are row-major, with one point to a row.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "driftgp/execution.hpp"
#include "driftgp/options.hpp"
#include "driftgp/recording.hpp"
#include "driftgp/report.hpp"

namespace driftgp {

/// The most numbers in a point.
inline constexpr int most_coordinates = 6;

/// One recording: a column for each variable, then for each input. NaN in any column is a gap.
using Track = std::vector<Samples>;

/// What the columns of a track are, and how they are read.
struct FieldSampling {
  double dt = 0;  ///< The clock is regular.
  int variables = 1;
  int inputs = 0;           ///< Recorded quantities that have no equation of their own.
  bool time_input = false;  ///< Whether the time since the start of a track is one more input.
  int order = 1;
  std::vector<double> periods{};  ///< For each column, with 0 for none; or empty.
  std::optional<int> lag{};       ///< The samples averaged into one. Unset: chosen from the data.
  std::optional<double> missing{};
  Outliers outliers = Outliers::drop;

  int columns() const { return variables + inputs + time_input; }
  int coordinates() const { return columns() + (order - 1) * variables; }
  bool operator==(const FieldSampling&) const = default;
};

/// What is known of the sensor. What is unset is estimated.
struct FieldOptions {
  std::vector<double> measurement_noise{};  ///< Standard deviations: one, or one for each variable.
  std::optional<double> exposure{};         ///< The share of each step that the sensor averages.
};

/// The windows of a recording at one lag, pooled into cells. The layout is the library's own.
struct FieldCells {
  int lag = 1;
  std::uint64_t dropped = 0;
  std::vector<double> moments{};
};

/// All that a FieldSummary knows, as plain numbers.
struct FieldSummaryState {
  FieldSampling sampling{};
  std::uint64_t samples = 0;         ///< Gaps included.
  std::uint64_t elapsed = 0;         ///< Samples since the last track began.
  std::vector<FieldCells> ladder{};  ///< Empty until something is pooled.
  /// Rows of samples at the two ends, kept so that pieces can be joined. `head` is empty until
  /// something is pooled, and only the first `pooled_rows` of `tail` have been.
  std::vector<double> head{}, tail{};
  std::uint64_t pooled_rows = 0;
};

/// Tracks of any length, pooled in one pass into a bounded size. A value type, like `Summary`.
class FieldSummary {
 public:
  explicit FieldSummary(const FieldSampling& sampling);
  /// Throws InputError if the state is not one that `state()` could have returned.
  explicit FieldSummary(FieldSummaryState state);
  /// Pools independent tracks of one system.
  FieldSummary(std::span<const Track> tracks, const FieldSampling&, const Execution& = {});

  /// Continues the last track. A call that throws leaves the summary unchanged.
  void extend(const Track& chunk, const Execution& = {});
  /// This piece of a track followed at once by the next.
  FieldSummary concat(const FieldSummary& next) const;
  /// Independent tracks of one system. `extend` on the sum continues the second.
  friend FieldSummary operator+(const FieldSummary& first, const FieldSummary& second);

  const FieldSummaryState& state() const { return state_; }

 private:
  FieldSummaryState state_;
};

/// Gaussian bumps of one shape, in standard coordinates.
struct Bumps {
  std::vector<double> widths{};   ///< Along each axis; 0 where they do not depend on it.
  std::vector<double> centres{};  ///< A row for each bump.
};

/// The features of a point p, in the coordinates (p - centre) / scale: first the terms of degree
/// up to 3, with harmonics in place of powers on a periodic axis, and then the bumps.
struct FieldBasis {
  std::vector<double> centre{}, scale{}, period{};
  std::vector<Bumps> bumps{};
};

/// A Gaussian posterior of the weights of the leading features.
struct Surface {
  std::vector<double> mean{};
  std::vector<double> root{};  ///< Rows R as long as `mean`; the covariance is Rᵀ R.
  Interval range{-std::numeric_limits<double>::max(),
                 std::numeric_limits<double>::max()};  ///< Of its values.
};

/// The likelihood exp(score · w - w · information · w / 2) of the weights of the terms alone.
struct TermEvidence {
  std::vector<double> information{}, score{};
  /// The log likelihood that the true surface is expected to have on the same scale, and its
  /// standard deviation.
  double attainable = 0, spread = 0;
  double relative_error = 0;  ///< What the length of the step leaves in any weight.
};

/// Where the data lies: the count of each cell, with rows of its mean and standard deviations.
struct Occupancy {
  std::vector<double> count{}, mean{}, spread{};
};

struct FieldFit {
  FieldSampling sampling{};
  FieldBasis basis{};
  std::vector<Surface> drift{};         ///< For each variable.
  std::vector<Surface> log_variance{};  ///< log b² for each variable, where b² is (B Bᵀ)ᵢᵢ.
  std::vector<Surface> correlation{};   ///< atanh ρ for the pairs (1, 0), (2, 0), (2, 1), …
  std::vector<TermEvidence> drift_terms{}, variance_terms{};
  int lag = 1;
  std::vector<double> measurement_noise{};  ///< A standard deviation for each variable.
  double exposure = 0;
  /// The step, lag included, over the time in which the drift changes. Good fits have it below 1.
  double coarseness = 0;
  std::vector<Interval> support{};  ///< The range of the data on each axis. B is constant beyond.
  Occupancy occupancy{};
  Report report{};
};

/// Learns a and B Bᵀ from independent tracks of one system. Throws InputError.
FieldFit fit_field(std::span<const Track> tracks, const FieldSampling&, const FieldOptions& = {},
                   const Execution& = {});
FieldFit fit_field(const Track& track, const FieldSampling&, const FieldOptions& = {},
                   const Execution& = {});
FieldFit fit_field(const FieldSummary& summary, const FieldOptions& = {}, const Execution& = {});

/// Throws InputError if the fields contradict each other. Every function below checks this.
void validate(const FieldFit&);

/// What can be read off a fit at a point, for d variables and D coordinates.
enum class Quantity {
  drift,          ///< d means of a, which is the acceleration if the order is 2.
  drift_std,      ///< Their d standard deviations.
  jacobian,       ///< d × D slopes of a.
  diffusion,      ///< d medians of b.
  diffusion_std,  ///< d standard deviations of log b.
  covariance,     ///< B Bᵀ, d × d and positive definite.
};

/// A row for each point. A point that is not finite gives NaN.
std::vector<double> evaluate_field(const FieldFit&, Quantity, std::span<const double> points,
                                   const Execution& = {});

/// The ends of the central credible intervals of `Quantity::drift` or `Quantity::diffusion`.
struct FieldBand {
  std::vector<double> low{}, high{};
};
FieldBand field_interval(const FieldFit&, Quantity, std::span<const double> points,
                         double level = 0.95, const Execution& = {});

/// `count` draws of the whole drift or diffusion, each laid out as `evaluate_field` gives it.
std::vector<double> sample_field(const FieldFit&, Quantity, std::span<const double> points,
                                 std::size_t count, std::uint64_t seed, const Execution& = {});

}  // namespace driftgp
