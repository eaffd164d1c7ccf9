// Everything that the library says of a result. To add a remark, add its code here and its sentence
// to sentences.cpp, which also names the values that it takes.
#pragma once

#include <initializer_list>

#include "driftgp/report.hpp"

namespace driftgp::detail {

enum class Code {
  // Notes on a fit.
  taken_as_angle,
  frozen_sensor,
  lag_chosen,
  // Warnings on a fit.
  wild_values,
  unsettled_diffusion,
  no_memory,
  nearly_noiseless,
  coarse_rounding,
  strong_noise,
  undetermined,
  noise_like_signal,
  wrong_given_diffusion,
  inertia,
  reversal,
  no_solution,
  rough_drift,
  fine_detail,
  forced_coarse,
  wrong_force,
  // Warnings under the paper's schemes.
  diffusion_not_converged,
  ito_not_converged,
  beyond_precision,
  coarse_cells,
  // Doubts of a window.
  short_window,
  only_movement,
  // Notes and warnings on a field.
  field_lag_chosen,
  field_wild_values,
  field_coarse_step,
  field_memory,
  field_strong_noise,
  field_not_converged,
  // Findings on a field, and advice.
  field_out_of_range,
  field_heavy_tails,
  field_changes,
  field_correlated,
  field_errors_grow,
  field_wrong_scatter,
  field_wrong_drift,
  advise_time_input,
  advise_more_state,
  advise_own_field,
  // Reasons for a verdict.
  density_agrees,
  density_differs,
  histogram_varies,
  histogram_unsure,
  not_settled,
  not_explored,
  no_density,
  mostly_outside,
  crossings_agree,
  crossings_differ,
  few_crossings,
  motion_unresolved,
  forecasts_agree,
  forecasts_differ,
  rare_steps_differ,
  periods_differ,
  tracks_differ,
  few_increments,
  // Findings.
  out_of_range,
  wrapped_angle,
  interpolated,
  held_values,
  smooth_increments,
  oscillates,
  one_jump,
  heavy_tails,
  law_changes,
  recordings_differ,
  correlated_residuals,
  errors_grow,
  drift_grows,
  slow_memory,
  wrong_scatter,
  wrong_local_scatter,
  wrong_drift,
  wrong_density,
  // Advice.
  advise_on_range,
  advise_period,
  advise_on_jumps,
  advise_windows,
  advise_many,
  advise_defaults,
  advise_lag,
  advise_raw_samples,
  advise_second_order,
  advise_caution,
};

/// The values come in the order in which the sentence's entry names them.
Remark remark_of(Code, std::initializer_list<double> values);

template <class... Numbers>
Remark remark(Code code, Numbers... values) {
  return remark_of(code, {static_cast<double>(values)...});
}

}  // namespace driftgp::detail
