#include "wording/sentences.hpp"

namespace driftgp::detail {

Sentence sentence(Code code) {
  switch (code) {
    using enum Code;
    case taken_as_angle:
      return {"taken_as_angle", "period",
              "x was taken as an angle of period {period}, since its values fill that range and "
              "leap from one end to the other"};
    case frozen_sensor:
      return {"frozen_sensor", "count",
              "{count} samples repeat the one before for far longer than chance allows, as from a "
              "frozen sensor, and were taken as a gap"};
    case lag_chosen:
      return {"lag_chosen", "lag",
              "increments span {lag} samples, the shortest lag at which the model holds; over "
              "shorter ones the sensor, or faster motion, shows"};

    case wild_values:
      return {"wild_values", "count low high",
              "{count} wild {count#value lies|values lie} far outside the range of the rest, {low} "
              "to {high}, and {count#was|were} dropped as missing; set <outliers=keep> if "
              "{count#it is|they are} real"};
    case unsettled_diffusion:
      return {"unsettled_diffusion", "lag other_lag ratio",
              "b does not settle with the lag: over {other_lag} samples it is {ratio:2} times "
              "what it is over {lag}. x has memory on these time scales, so the fit cannot tell "
              "one rate, and the bands of "
              "b, and of every rate and time, span what the lags allow"};
    case no_memory:
      return {"no_memory", "lagged",
              "the recording shows no memory from one sample to the next, so the drift and the "
              "diffusion may be any amount stronger than the curves; {lagged?use a smaller <lag> "
              "or |}sample faster, and check that x is the state itself and not its increments"};
    case nearly_noiseless:
      return {"nearly_noiseless", "",
              "part of the recording is nearly free of noise, beside the range of x: the diffusion "
              "there is only an upper bound"};
    case coarse_rounding:
      return {"coarse_rounding", "increments lag",
              "the values are rounded to about {increments:2} times the typical increment, which "
              "hides most of the motion and makes the curves unreliable; try <lag={lag}>"};
    case strong_noise:
      return {"strong_noise", "increments lag",
              "the measurement noise is about {increments:2} times the typical increment, which "
              "hides most of the motion and makes the curves unreliable; try <lag={lag}>"};
    case noise_like_signal:
      return {
          "noise_like_signal", "share",
          "noise or rounding blurs x by {share:2} times its whole spread, so the readings reach "
          "well beyond where x has been: trust the curves only near the middle of the data"};
    case undetermined:
      return {"undetermined", "factor",
              "the recording cannot tell how fast x moves: b is known only to a factor of "
              "{factor:2}, and the bands are rough; record for longer, faster or with less noise"};
    case wrong_given_diffusion:
      return {"wrong_given_diffusion", "larger factor",
              "the increments are {larger?larger|smaller} than the given diffusion makes them, by "
              "a factor of about {factor:3}; check that it is b itself, in the units of x and dt, "
              "or let the fit learn it"};
    case inertia:
      return {"inertia", "correlation",
              "no process dx = a(x) dt + b(x) dW explains this recording: each increment carries "
              "on the one before (correlation {correlation:2}), as in a smoothed, interpolated or "
              "oscillating signal; try a larger <lag>. The curves are the best fit, and describe "
              "the data only on average"};
    case reversal:
      return {"reversal", "correlation",
              "no process dx = a(x) dt + b(x) dW explains this recording: increments turn back "
              "more than any noise could make them (correlation {correlation:2}), as in a fast "
              "oscillation; try a larger <lag>. The curves are the best fit, and describe the data "
              "only on average"};
    case no_solution:
      return {"no_solution", "",
              "no process dx = a(x) dt + b(x) dW explains this recording: no drift reproduces the "
              "mean increments, as with oscillations, jumps, or a step that is long beside the "
              "dynamics; try another <lag>, or sample faster. The curves are rough, and describe "
              "the data only on average"};
    case rough_drift:
      return {"rough_drift", "chi_squared",
              "no process dx = a(x) dt + b(x) dW explains this recording: the mean increments "
              "stray from every smooth drift (chi-squared {chi_squared:3} a bin), as with "
              "oscillations, jumps, repeated data or a change over time; try a larger <lag> or "
              "shorter windows. The curves are the best fit, and describe the data only on "
              "average"};
    case fine_detail:
      return {"fine_detail", "",
              "the drift has more detail than the default scheme can hold, so the curves are those "
              "of the Euler scheme, which needs a short step; if x is a phase, fit the pieces of "
              "the path within each period as a list of recordings"};
    case wrong_force:
      return {"wrong_force", "factor",
              "the samples spread as under {factor:2} times the force that was given, so the "
              "curves are wrong; check "
              "that it is in kT per unit of x, and has the sign of the push that it gives"};
    case forced_coarse:
      return {"forced_coarse", "",
              "the windows forget their start within one step, so the free energy and the density "
              "hold, but b, the size of the drift and all times are only bounds; save samples "
              "more often"};

    case diffusion_not_converged:
      return {"diffusion_not_converged", "",
              "the fit of b(x) did not converge under this scheme: the step may be too long for "
              "it; try <scheme=kolmogorov>, or "
              "<diffusion=constant>"};
    case ito_not_converged:
      return {"ito_not_converged", "iterations",
              "the Itô-1.5 iteration did not converge in {iterations} steps: the step may be too "
              "long for this scheme, or the kernel too rough; try <scheme=kolmogorov>"};
    case beyond_precision:
      return {"beyond_precision", "",
              "the increments are nearly free of noise beside sigma, more so than the arithmetic "
              "can follow: the bands are wider, and the likelihood lower, than the model's own"};
    case coarse_cells:
      return {"coarse_cells", "error",
              "the cells of the summary are too coarse for this kernel and scheme: the drift may "
              "be off by more than {error} of its standard deviation; fit the recording itself, or "
              "use a larger nu or lengthscale"};

    case short_window:
      return {"short_window", "relaxations",
              "the window spans only {relaxations:1} relaxation times, too few to tell its rate "
              "from that of a random walk; use longer windows"};
    case only_movement:
      return {"only_movement", "",
              "about its moving state x has too little memory for a fit, so the rate and b come "
              "from the correlation of successive samples alone; sample faster"};

    case field_lag_chosen:
      return {"field_lag_chosen", "lag",
              "samples were averaged {lag} at a time, since over shorter steps the sensor, or "
              "faster motion, shows"};
    case field_wild_values:
      return {"field_wild_values", "count",
              "{count} wild {count#value lies|values lie} far outside the range of the rest, and "
              "{count#was|were} dropped as missing; set <outliers=keep> if {count#it is|they are} "
              "real"};
    case field_coarse_step:
      return {"field_coarse_step", "coarseness lagged",
              "a step is {coarseness:2} times as long as the drift takes to change, which is too "
              "coarse to follow it. The bands are widened, but the field is only a rough guide; "
              "{lagged?use a smaller <lag> or |}sample faster"};
    case field_memory:
      return {"field_memory", "correlation first_order",
              "the residuals stay correlated ({correlation:2}) beyond the reach of a sensor, so "
              "the variables are not the whole state, and rates depend on the lag; "
              "{first_order?try <order=2> if the motion has inertia, or |}add what drives it as a "
              "variable or an input"};
    case field_strong_noise:
      return {"field_strong_noise", "steps",
              "the sensor's noise is {steps:2} times the random part of a step, so the diffusion "
              "is poorly known and may be smaller than it seems"};
    case field_not_converged:
      return {"field_not_converged", "",
              "the estimate did not settle, so its errors may exceed the bands; the data may be "
              "too coarse or too rough for a smooth field"};
    case field_out_of_range:
      return {"field_out_of_range", "percent",
              "{percent:2}% of the samples lie where the field has no data"};
    case field_heavy_tails:
      return {"field_heavy_tails", "variable percent deviations",
              "{percent:2}% of the steps of variable {variable} are over {deviations} standard "
              "deviations long, far more than the field gives"};
    case field_changes:
      return {"field_changes", "variable of_noise",
              "the {of_noise?noise|drift} of variable {variable} differs between parts of the "
              "recording"};
    case field_correlated:
      return {"field_correlated", "variable correlation lag",
              "the residuals of variable {variable} are correlated by {correlation:2} more than "
              "the field gives, {lag} {lag#sample|samples} apart"};
    case field_errors_grow:
      return {"field_errors_grow", "variable ratio horizon",
              "over {horizon} samples, the squared residuals of variable {variable} add up to "
              "{ratio:2} times what the field gives"};
    case field_wrong_scatter:
      return {
          "field_wrong_scatter", "variable ratio",
          "the steps of variable {variable} scatter {ratio:2} times as much as the field gives"};
    case field_wrong_drift:
      return {"field_wrong_drift", "variable axis",
              "the residuals of variable {variable} depend on coordinate {axis} of the point, so "
              "its drift does not match this recording"};
    case advise_time_input:
      return {"advise_time_input", "",
              "Let the law change with <inputs=time>, or fit the parts or tracks apart"};
    case advise_more_state:
      return {"advise_more_state", "first_order",
              "{first_order?Try <order=2> if the motion has inertia. Otherwise add|Add} what "
              "drives it as a variable or an input, or try a longer <lag>"};
    case advise_own_field:
      return {"advise_own_field", "",
              "If the field was fitted to other data, fit this recording and compare the two"};

    case density_agrees:
      return {"density_agrees", "gap chance averaged",
              "The fitted density matches the histogram to {gap:1}% of the samples{averaged?, but "
              "only on average over the regimes|}. Chance moves the histogram by {chance:1}%"};
    case density_differs:
      return {"density_differs", "x span observed expected",
              "{observed:2}% of the samples lie below x = {x@span}, where the fitted density puts "
              "{expected:2}%"};
    case histogram_varies:
      return {"histogram_varies", "gap scatter chance",
              "The fitted density matches the histogram to {gap:1}% of the samples, but parts of "
              "the data differ so much that the histogram is itself unsure by {scatter:2}%, where "
              "the fit allows {chance:1}%"};
    case histogram_unsure:
      return {"histogram_unsure", "gap chance",
              "The fitted density is {gap:1}% of the samples from the histogram, but in so short a "
              "time chance moves the histogram by {chance:2}%; the bands allow for that"};
    case not_settled:
      return {"not_settled", "gap",
              "The histogram is {gap:2}% of the samples from the stationary density, but so is a "
              "simulation from the same starts: x has not had time to settle. If it did start in "
              "equilibrium, the landscape is off by that much"};
    case not_explored:
      return {"not_explored", "",
              "x has not gone back and forth across its range, so its histogram is no test of the "
              "stationary density"};
    case no_density:
      return {"no_density", "",
              "The fit has no sure stationary density to set against the histogram"};
    case mostly_outside:
      return {"mostly_outside", "share",
              "{share:2}% of the samples lie outside the range of the fit"};
    case crossings_agree:
      return {"crossings_agree", "low high span counted expected percent averaged",
              "x crossed between {low@span} and {high@span} {counted} times, and the fit expects "
              "{expected:2}, which confirms its rates to {percent:2}%{averaged?, but only on "
              "average over the regimes|}"};
    case crossings_differ:
      return {"crossings_differ", "low high span counted expected slow allowed",
              "x crossed between {low@span} and {high@span} {counted} {counted#time|times}, but "
              "the fit expects {expected:2}, so its passage times are too "
              "{slow?long|short}{allowed?; their bands allow for this|}"};
    case few_crossings:
      return {
          "few_crossings", "low high span counted expected",
          "x crossed between {low@span} and {high@span} {counted} {counted#time|times}, and the "
          "fit expects {expected:2}: too few to confirm or refute its rates and passage times"};
    case motion_unresolved:
      return {"motion_unresolved", "",
              "Over one step the noise or the motion itself spans the data, so x would cross its "
              "range as often at any rate"};
    case forecasts_agree:
      return {"forecasts_agree", "samples percent",
              "Up to {samples} {samples#sample|samples} ahead, forecasts miss by as much as they "
              "say, to {percent:1}%"};
    case forecasts_differ:
      return {"forecasts_differ", "samples factor",
              "{samples} {samples#sample|samples} ahead, forecasts miss by {factor:2} times as "
              "much as they say"};
    case rare_steps_differ:
      return {"rare_steps_differ", "rarity factor",
              "Ordinary steps are as forecast, but the largest in {rarity} is {factor:2} times as "
              "large"};
    case periods_differ:
      return {"periods_differ", "quietest loudest",
              "In the quietest period steps are {quietest:2} times their overall size, and in the "
              "loudest {loudest:2} times"};
    case tracks_differ:
      return {"tracks_differ", "percent",
              "The size of the steps varies by {percent:2}% from one recording to another"};
    case few_increments:
      return {"few_increments", "increments", "{increments} increments are too few to check"};

    case out_of_range:
      return {"out_of_range", "low high span share",
              "The recording leaves the range of the fit, {low@span} to {high@span}, for "
              "{share:2}% of its samples, which could not be checked"};
    case wrapped_angle:
      return {"wrapped_angle", "leaps",
              "x looks like a wrapped angle or phase: {leaps} steps leap from one end of its range "
              "to the other, and the fit takes them for motion"};
    case interpolated:
      return {"interpolated", "share factor",
              "The data looks interpolated: {share}% of the samples lie on the line between their "
              "neighbours, and only about 1 in {factor} was measured. The rest carry no noise of "
              "their own, so the drift and the diffusion come out too small"};
    case held_values:
      return {"held_values", "share",
              "The data looks held between readings, or coarsely rounded: {share}% of the samples "
              "repeat the one before"};
    case smooth_increments:
      return {"smooth_increments", "filtered correlation",
              "The data looks smoothed or interpolated{filtered?|, or x has inertia as in a damped "
              "second-order system}: the residuals have an autocorrelation of {correlation:2}. The "
              "drift and the diffusion come out too small"};
    case oscillates:
      return {"oscillates", "peak peak_lag trough trough_lag",
              "x oscillates like a second-order system: the autocorrelation of the residuals "
              "swings between {peak:2} at lag {peak_lag} and {trough:2} at lag {trough_lag}. The "
              "next step depends on the velocity as well as on x, so x alone is not Markov"};
    case one_jump:
      return {"one_jump", "largest allowed",
              "The increments have a jump: one lies {largest:2} standard deviations out. The "
              "fitted diffusion includes it{allowed?, and its band allows for it|, and its band is "
              "too narrow for it}"};
    case heavy_tails:
      return {"heavy_tails", "count beyond expected largest allowed",
              "The increments have jumps or heavy tails: {count} lie beyond {beyond} standard "
              "deviations, where the model expects {expected:2}, and the largest at {largest:2}. "
              "The fitted diffusion includes them{allowed?, and its band allows for them|, and its "
              "band is too narrow for them}"};
    case law_changes:
      return {"law_changes",
              "drift noise several recording sample time duration repeatedly allowed hidden",
              "{drift?The drift {noise?and the noise change|changes}|The noise level changes} over "
              "time{several? in recording {recording}|}{repeatedly?, more than once|}: at equal x, "
              "the increments differ {repeatedly?most |}before and after about <t={time@duration}> "
              "(sample {sample}). The fit averages over the regimes{allowed?, and the band of b "
              "allows for that|}{hidden?. x has memory too, so this may be a slow switch of a "
              "state that was not recorded|}"};
    case recordings_differ:
      return {"recordings_differ", "drift noise allowed",
              "The recordings differ from one another in their {drift?drift{noise? and their "
              "noise|}|noise level}, at equal x. The fit averages over them{allowed?, and the band "
              "of b allows for that|, and its bands do not show how they vary}"};
    case correlated_residuals:
      return {"correlated_residuals", "correlation lag expected like_noise",
              "The residuals have an autocorrelation of {correlation:2} at lag {lag}, where the "
              "model expects {expected:2}. The driving noise is not white{like_noise?, as when "
              "measurement noise is left out or varies with x|}"};
    case errors_grow:
      return {"errors_grow", "samples factor",
              "Over {samples} samples, predictions miss by {factor:2} times as much as single "
              "steps imply. x is not Markov at this step: it has memory, or follows something that "
              "was not recorded"};
    case drift_grows:
      return {
          "drift_grows", "samples factor",
          "Over {samples} samples, x drifts {factor:2} times as much as single steps imply. x is "
          "not Markov at this step: it has memory, or follows something that was not recorded"};
    case slow_memory:
      return {"slow_memory", "",
              "Single steps are as the fit predicts, but long stretches are not: x has a slow "
              "memory, or follows something that was not recorded"};
    case wrong_scatter:
      return {"wrong_scatter", "factor",
              "The curves do not match the recording: the increments scatter {factor:2} times as "
              "much as predicted"};
    case wrong_local_scatter:
      return {"wrong_local_scatter", "lowest x span factor",
              "The curves do not match the recording: {lowest?below|just above} x = {x@span}, the "
              "increments scatter {factor:2} times as much as predicted"};
    case wrong_drift:
      return {"wrong_drift", "",
              "The curves do not match the recording: the mean increments depart from the drift"};
    case wrong_density:
      return {"wrong_density", "",
              "The curves do not match the recording: x spends its time elsewhere than they imply"};

    case advise_on_range:
      return {"advise_on_range", "",
              "Check its units and its code for missing values, or fit both recordings together"};
    case advise_period:
      return {"advise_period", "period", "Fit it with <period={period}>"};
    case advise_on_jumps:
      return {"advise_on_jumps", "", "If they are artefacts, mark those samples as missing"};
    case advise_windows:
      return {"advise_windows", "",
              "Follow the change with <fit_windows>, or fit the periods apart"};
    case advise_many:
      return {"advise_many", "short",
              "{short?They are too short to fit one by one. Sort them by what else you know of "
              "them, and fit each sort|Fit each recording on its own, and compare the fits}"};
    case advise_defaults:
      return {"advise_defaults", "",
              "Fit this recording with the default scheme, and leave <lag>, <measurement_noise>, "
              "the kernel and the diffusion to be learned. That was tried, and mends it"};
    case advise_lag:
      return {
          "advise_lag", "lag",
          "Fit with <lag={lag}> and otherwise the default settings. That was tried, and mends it"};
    case advise_raw_samples:
      return {"advise_raw_samples", "",
              "The other lags that were tried do not mend it. If the samples were filtered or "
              "filled in, fit them as they were measured; if x has inertia, model position and "
              "velocity together"};
    case advise_second_order:
      return {
          "advise_second_order", "",
          "The other lags that were tried do not mend it. Fit position and velocity together, by "
          "<fit_field> with <order=2>, or fit the amplitude; if the signal was band-pass filtered, "
          "fit the raw one"};
    case advise_caution:
      return {"advise_caution", "",
              "The other lags that were tried do not mend it, so use the fit only as far as the "
              "verdicts allow"};
  }
  return {};
}

}  // namespace driftgp::detail
