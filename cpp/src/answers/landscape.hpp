// The fitted curves on a grid, and what all the answers make of them.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "driftgp/answers.hpp"
#include "support/place.hpp"

namespace driftgp::detail {

/// Whether x is a phase, and the range a whole turn.
bool is_turn(const Fit&, Interval range);
/// x itself or, for a phase, the point of the fit's turn that it stands for.
double in_turn(const Fit&, double x);
/// The same for a position with an interval, which may then reach beyond the turn.
void move_into_turn(const Fit&, double& x, Interval& interval);

/// `cells` + 1 points from one end of `range` to the other. Half are spread evenly in the prior's
/// coordinate, and half gather where the stationary density is high.
std::vector<double> adapted_grid(const Fit&, Interval range, std::size_t cells);

std::vector<double> midpoints(std::span<const double> x);

/// Rows of a and b at the points of one grid: the median curves, or joint draws.
class Curves {
 public:
  Curves(const Fit&, std::span<const double> x);
  Curves(const Fit&, std::span<const double> x, const Uncertainty&, const Execution&);

  const double* a(std::size_t row = 0) const { return &a_[row * points_]; }
  const double* b(std::size_t row = 0) const { return &b_[row * points_]; }

 private:
  std::size_t points_;
  std::vector<double> a_, b_;
};

/// log p = ∫ 2a / b² - log b², up to a constant that makes its maximum 0.
void log_density(std::span<const double> x, const double* a, const double* b, double* out);

/// The same or, where x spans a whole turn, the law of the phase with its current.
void log_density(const Fit&, std::span<const double> x, const double* a, const double* b,
                 double* out);

/// Whether the density at `end`, an index of `x`, has failed to fall off from its peak.
bool piles_up(const Fit&, std::span<const double> x, const double* log_p, std::size_t end);

/// Whether the recording is much like a random walk. Such a path must have come back from its own
/// extremes, so it seems to be restored to its middle, and the posterior cannot know better.
///
/// In the coordinate z = ∫ dx / b, a walk's variance over its duration has the law of Cramér and
/// von Mises (Sargan and Bhargava, 1983). A true state keeps it smaller or, if the path only decays
/// towards that state, gives a drift that stands out from the noise.
bool resembles_walk(const Fit&);

/// The share of draws that pile up at an open end, from which an answer is in doubt or is denied.
inline constexpr double doubtful_share = 0.2, denying_share = 0.5;

/// The stretches within the data's range that hold no data and are too wide for a step to span.
/// One across the seam of a phase comes last, and ends beyond the domain.
std::vector<Interval> voids(const Fit&);

/// Those, and what lies between the data and an open end.
std::vector<Interval> regions_without_data(const Fit&);
/// Whether a path over the one range meets the other, on the line or on any turn.
bool crosses(const Fit&, Interval path, Interval region);
/// The warning that an `answer` depends on a region without data.
std::string rests_on(const Fit&, const char* answer, Interval region);

/// These throw InputError.
void check_uncertainty(const Uncertainty&);
void check_probability(double min_probability);

/// Throws InputError unless the fit has curves at x, which it returns `in_turn`.
double checked_point(const Fit&, const char* name, double x);

/// The central interval of `values`, which are reordered.
Interval central_interval(std::span<double> values, double level);

/// The central interval of `value` + `offsets`, stretched to hold the value.
Interval interval_about(double value, std::span<double> offsets, double level);

/// The interval of an answer whose `value` comes from a fine grid. On the coarse grid of the
/// `draws`, the median curves give `coarse`, so the error of that grid cancels in their ratio.
Interval scaled_interval(double value, double coarse, std::span<double> draws, double level);

/// x with enough digits to place it within the data.
std::string position(const Fit&, double x);

}  // namespace driftgp::detail
