// A diagnosis, with its advice. Other settings are advised only if a fit with them passes.
#include "driftgp/diagnose.hpp"

#include <algorithm>

#include "diagnose/examine.hpp"
#include "driftgp/errors.hpp"
#include "input/slice.hpp"
#include "support/message.hpp"
#include "wording/remark.hpp"

namespace driftgp {

using namespace detail;

namespace {

/// A trial is fitted to at most this many samples.
constexpr std::size_t trial_samples = 1 << 22;
/// The lags tried grow by this factor, from one step below the fit's own to at most `longest_trial`
/// times it.
constexpr int lag_factor = 4, longest_trial = 256;

bool awaits_advice(const Finding& finding) { return finding.advice.code.empty(); }

std::vector<Recording> leading_samples(std::span<const Recording> recordings) {
  std::vector<Recording> kept;
  std::size_t left = trial_samples;
  for (const Recording& recording : recordings) {
    if (left == 0) break;
    kept.push_back(slice(recording, 0, std::min(recording.x.size, left)));
    left -= kept.back().x.size;
  }
  return kept;
}

enum class Trial {
  mends,
  falls_short,
  sees_nothing,  ///< The fit is refused, or passes only because its tests have lost their power.
};

Trial attempt(const Fit& original, std::span<const Recording> recordings, const Sampling& sampling,
              const Execution& execution) try {
  const Fit other = fit(recordings, {}, sampling, execution);
  if (other.lag == original.lag && other.log_likelihood == original.log_likelihood)
    return Trial::falls_short;
  const Diagnosis result = examine(other, recordings, sampling.missing, execution);
  if (result.time_scale.reason.code == "motion_unresolved" ||
      result.forecasts.trust == Trust::cannot_tell)
    return Trial::sees_nothing;
  const bool works = std::ranges::none_of(result.findings, awaits_advice) &&
                     result.landscape.trust != Trust::fails &&
                     result.time_scale.trust != Trust::fails;
  return works ? Trial::mends : Trial::falls_short;
} catch (const InputError&) {
  return Trial::sees_nothing;
}

/// Advice to use the first settings that mend the fit: the default ones, or else another lag.
std::optional<Remark> find_remedy(const Fit& fit, std::span<const Recording> recordings,
                                  std::optional<double> missing, const Execution& execution) {
  const std::vector<Recording> kept = leading_samples(recordings);
  Sampling sampling{.missing = missing, .period = fit.period};
  if (attempt(fit, kept, sampling, execution) == Trial::mends) return remark(Code::advise_defaults);
  const double shortest = fit.lag >= lag_factor ? fit.lag / lag_factor : lag_factor * fit.lag;
  for (double lag = shortest; lag <= std::min<double>(1. * longest_trial * fit.lag, trial_samples);
       lag *= lag_factor) {
    if (lag == fit.lag) continue;
    sampling.lag = lag;
    const Trial trial = attempt(fit, kept, sampling, execution);
    if (trial == Trial::mends) return remark(Code::advise_lag, lag);
    if (trial == Trial::sees_nothing) break;
  }
  return {};
}

Remark without_remedy(Fault fault) {
  return remark(fault == Fault::smoothed      ? Code::advise_raw_samples
                : fault == Fault::oscillation ? Code::advise_second_order
                                              : Code::advise_caution);
}

}  // namespace

Diagnosis diagnose(const Fit& fit, std::span<const Recording> recordings,
                   std::optional<double> missing, const Execution& execution) {
  validate(fit);
  if (fit.forced)
    refuse(
        "this fit was made under a known force, which a diagnosis cannot allow for: its curves "
        "are those without the force, so they would not describe the recordings");
  Diagnosis diagnosis = examine(fit, recordings, missing, execution);
  if (std::ranges::none_of(diagnosis.findings, awaits_advice)) return diagnosis;
  const std::optional<Remark> remedy = find_remedy(fit, recordings, missing, execution);
  for (Finding& finding : diagnosis.findings)
    if (awaits_advice(finding)) finding.advice = remedy.value_or(without_remedy(finding.fault));
  return diagnosis;
}

Diagnosis diagnose(const Fit& fit, const Recording& recording, std::optional<double> missing,
                   const Execution& execution) {
  return diagnose(fit, std::span(&recording, 1), missing, execution);
}

}  // namespace driftgp
