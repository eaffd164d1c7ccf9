// The field engine's constants. Lengths are in standard deviations of the data, times in steps.
#pragma once

#include <array>
#include <cstddef>

namespace driftgp::detail::field {

// Reading.

/// Squares of larger values, summed, could overflow.
inline constexpr double largest_value = 1e100;
/// A value is wild if this many widths of the rest lie empty before it. The rest is judged on a
/// sample, and holds all but a share at each end. Inputs may be rare pulses, so theirs is smaller.
inline constexpr double wild_distance = 5, most_wild_share = 0.05, most_wild_share_of_input = 0.001;
inline constexpr std::size_t screened_values = 2048;
/// The ladder of lags doubles up to the first. The second bounds the rows kept at a joint.
inline constexpr int longest_chosen_lag = 128, longest_given_lag = 4096;
/// A summary pools this many samples at a time, which repays the cutting of cells at every lag.
inline constexpr std::size_t batch_rows = 1 << 17;

// Cells.

/// For 1, 2, and more coordinates: a few for each feature of the finest dictionary.
inline constexpr std::array<std::size_t, 3> cell_budget{256, 640, 1500};
/// Cells are cut on this many keys each, read in short runs.
inline constexpr std::size_t pilot_keys_per_cell = 16, pilot_run = 2;
inline constexpr double fewest_keys_to_cut = 4;
/// Small cells lose a sample each to their mean, and carry the bias of few samples.
inline constexpr double mean_windows_per_cell = 20, fewest_windows_in_cell = 3;
/// Fewer windows for each coordinate cannot show even a linear drift.
inline constexpr double fewest_windows_per_coordinate = 40;
/// Cells follow the slant of two axes that are correlated more than this.
inline constexpr double strong_correlation = 0.8;
/// Comparisons closer than this are settled by position, so that rounding cannot decide them.
inline constexpr double tie_margin = 1e-7;

// The prior.

/// A bump is read at its nearest image alone, so it must have died out half a period away.
inline constexpr double widest_share_of_period = 0.125;
/// Each tier of the dictionary halves the width of the bumps, and has room for more of them.
inline constexpr double axis_width = 1, joint_width_in_plane = 2, joint_width = 3;
inline constexpr std::array<std::size_t, 5> axis_bumps{12, 20, 32, 48, 64};
inline constexpr std::array<std::size_t, 5> joint_bumps_in_plane{32, 72, 144, 240, 0};
inline constexpr std::array<std::size_t, 5> joint_bumps{96, 160, 240, 0, 0};
/// No bump is narrower than this times the spread that chance gives the states after the key, which
/// would average it away and leave its weight to noise. Nor is one added that is hardly narrower.
inline constexpr double finest_width = 1.2, least_narrowing = 0.8;
/// No more centres are added once the bumps span all but this share of their kernel.
inline constexpr double unspanned_share = 1e-3;
/// A finer tier is added while the finest fixes this many directions, where chance gives under one,
/// or while χ² is this many of its deviations too high.
inline constexpr double resolved_to_refine = 3, misfit_to_refine = 4;
/// It is also added if one narrower bump, of this many tried, would stand so many deviations high.
inline constexpr std::size_t detail_probes = 200;
inline constexpr double detail_to_refine = 3.3;
/// See inference/relevance.hpp. Data covers a plane well, and leaves less room for what it does not
/// show. A term is a single direction, which the data settles more easily than a block of bumps.
inline constexpr double relevance_floor = 0.3, relevance_floor_in_plane = 0.06,
                        floor_share_of_terms = 0.5;
/// All groups together may claim only this share of the cells through their floors.
inline constexpr double most_floor_per_cell = 0.1;
/// Local detail can hide from the evidence, the more easily the more coordinates there are. The
/// bands hold as much for it as for this many more parameters.
inline constexpr std::array<double, 6> hidden_detail{0, 0, 30, 60, 60, 60};
/// The largest prior variance, of the drift relative to its mean square, and of log b².
inline constexpr double drift_ceiling = 100, log_variance_ceiling = 10;

/// A drift in a plane that needs this many tiers has enough detail to gain from a potential. Its
/// curl is probed at so many cells, and its prior cut by each share that adds this much log
/// evidence.
inline constexpr int tiers_for_potential = 3, curl_probes = 400;
inline constexpr std::array curl_shares{0.3, 0.03, 0.003};
inline constexpr double evidence_for_potential = 1;

// The iteration.

inline constexpr int most_sweeps = 14, updates_per_sweep = 5;
inline constexpr double evidence_tolerance = 0.03;
/// It ends once a sweep moves each function by less than this share of its variance.
inline constexpr double settled_change = 0.5;
/// Within a sweep, the nodes of a step are placed again while they move further than this.
inline constexpr int curvature_passes = 3;
inline constexpr double settled_curvature = 0.003;
/// The expansion in the step is damped where the drift changes this fast, as it would diverge.
inline constexpr double expansion_limit = 3;
/// Bounds that keep a poor estimate in a sparse cell from feeding on itself: on the slope of the
/// drift, on the curvature of a path relative to its length, and on the skew of a state.
inline constexpr double steepest_slope = 5, most_curvature = 0.25, most_skew = 0.4;
inline constexpr double negligible_skew = 1e-4;
/// Itô's term is taken out of features whose mean square over the cells is well above this.
inline constexpr double ito_ridge = 1e-4;
/// A steeper drift implies more noise, and through Itô's term more noise a steeper drift. Where the
/// key says little of the step this can run away. It has, once Q has grown by this share of c₀.
inline constexpr double runaway = 0.35;

// What the expansions leave, as measured on simulations. It weighs the cells and widens the bands.

/// In a cell's mean drift: a share of the bend across it, since the cell is not Gaussian; of the
/// term for its curvature, times the coarseness; and of the term for its skew.
inline constexpr double closure_error = 0.05, truncation_error = 0.07, skew_doubt = 0.5;
/// In a covariance of residuals, as a share of the term for the bend. Some tens of neighbouring
/// cells share that error, so it weighs on each by the second factor more.
inline constexpr double closure_doubt = 0.1, shared_doubt = 10;
/// The second step is this much harder to follow than the first.
inline constexpr double strain_of_second_step = 1.5;
/// The whole drift is in doubt at this coarseness, or this share of the bend in a step's variance.
/// Below them the doubt falls as the powers 8 and 3/2.
inline constexpr double coarseness_of_total_doubt = 1.8, nonlinearity_of_total_doubt = 0.2;
/// In log b², for a unit of the squared coarseness and of that share.
inline constexpr double variance_error = 0.06, variance_error_of_bend = 10;
inline constexpr double coarseness_to_warn = 1, nonlinearity_to_warn = 0.05,
                        coarseness_to_refuse = 2.6;

// The sensor and the lag.

/// The size of the correlation that a sensor gives neighbouring residuals, before it is seen.
inline constexpr double usual_sensor_correlation = 0.1;
/// What the expansion leaves in such a correlation, relative to the coarseness cubed.
inline constexpr double correlation_error = 0.01;
/// Detail of the drift that the features miss shows in it too, at about this times its variance.
inline constexpr double misfit_correlation = 2;
/// Exact samples of less probability than the first are not fitted. A sensor of less than the
/// second is too slight to matter much, and only widens the bands.
inline constexpr double negligible_weight = 0.03, sensor_to_fit = 0.3;
/// Samples are averaged until the sensor's noise has less than this share of a step's variance. Up
/// to the second it is borne without a warning, where averaging would pass the given coarseness
/// (times the noise in steps, if that is over one).
inline constexpr double most_noise = 0.33, noise_to_warn = 4, coarseness_to_bear_noise = 0.45;
/// They are also averaged until residuals beyond a sensor's reach share less than this of it, or
/// no more than chance allows.
inline constexpr double most_memory = 0.02, memory_deviations = 4;

// Answers.

/// log b² stays within this of the range of its means over the cells. Its features, like any, grow
/// without bound where there is no data.
inline constexpr double log_variance_margin = 0.7;
/// Paths are kept within this many deviations of some cell, and this much further.
inline constexpr double cell_reach = 3, least_reach = 0.25;

}  // namespace driftgp::detail::field
