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
      return {"unsettled_diffusion", "shortest_lag longest_lag ratio",
              "b does not settle with the lag: over {longest_lag} samples it is {ratio:2} times "
              "what it is over {shortest_lag}. x has memory on these time scales, so the bands of "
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
    case wrong_given_diffusion:
      return {"wrong_given_diffusion", "larger factor",
              "the increments are {larger?larger|smaller} than the given diffusion makes them, by "
              "a factor of about {factor:3}; check that it is b itself, in the units of x and dt, "
              "or let the fit learn it"};
    case inertia:
      return {"inertia", "correlation euler",
              "no process dx = a(x) dt + b(x) dW explains this recording: each increment carries "
              "on the one before (correlation {correlation:2}), as in a smoothed, interpolated or "
              "oscillating signal; try a larger <lag>. The curves are {euler?those of the Euler "
              "scheme|the best fit}, and describe the data only on average"};
    case reversal:
      return {"reversal", "correlation euler",
              "no process dx = a(x) dt + b(x) dW explains this recording: increments turn back "
              "more than any noise could make them (correlation {correlation:2}), as in a fast "
              "oscillation; try a larger <lag>. The curves are {euler?those of the Euler scheme|"
              "the best fit}, and describe the data only on average"};
    case no_solution:
      return {"no_solution", "",
              "no process dx = a(x) dt + b(x) dW explains this recording: no drift reproduces the "
              "mean increments, as with oscillations, jumps, or a step that is long beside the "
              "dynamics; try another <lag>, or sample faster. The curves are those of the Euler "
              "scheme, and describe the data only on average"};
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
    case not_converged:
      return {"not_converged", "",
              "the iteration did not converge once its bands were widened for the misfit, so the "
              "curves are rough; try a larger <lag>, or shorter windows"};

    case diffusion_not_converged:
      return {"diffusion_not_converged", "euler",
              "the fit of b(x) did not converge under this scheme{euler?, so b(x) is that of the "
              "Euler scheme|}: the step may be too long for it; try <scheme=kolmogorov>, or "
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
  }
  return {};
}

}  // namespace driftgp::detail
