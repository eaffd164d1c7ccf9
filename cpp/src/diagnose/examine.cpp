#include "diagnose/examine.hpp"

#include <algorithm>
#include <cmath>

#include "diagnose/change.hpp"
#include "diagnose/crossings.hpp"
#include "diagnose/histogram.hpp"
#include "diagnose/increments.hpp"
#include "diagnose/memory.hpp"
#include "diagnose/signatures.hpp"
#include "diagnose/sums.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t fewest_increments = 20;
/// The share of the samples that may lie outside the fitted range without a finding.
constexpr double tolerable_outside = 0.02;

/// The stride at which the budget spans the recordings, or at which x moves by a third of its
/// spread if that comes first.
std::size_t wide_stride(const Fit& fit, std::span<const Recording> recordings,
                        const Series& series) {
  double samples = 0;
  for (const Recording& recording : recordings) samples += recording.x.size;
  const double* x = series.x.data();
  const double mean =
      sum_over(0, series.size(), [=](std::size_t i) { return x[i]; }) / series.size();
  const double squares =
      sum_over(0, series.size(), [=](std::size_t i) { return square(x[i] - mean); });
  const double steps =
      squares / series.size() / (9 * square(fit.diffusion(mean)) * series.long_step);
  const double limit = std::min(samples / sample_budget, samples / recordings.size() / 16);
  return std::max<double>(fit.lag, std::min(std::ceil(limit), steps * fit.lag));
}

std::size_t runs(const Series& series) { return series.size() - series.increments(); }

/// Whether `wide` shows more than `fine`: in longer steps, or in runs that gaps no longer cut up.
bool shows_more(const Series& wide, const Series& fine) {
  if (wide.increments() < std::max(fine.increments() / 4, fewest_increments)) return false;
  return wide.stride > fine.stride || 2 * runs(wide) < runs(fine);
}

void run_checks(Examination& exam, const Execution& execution) {
  Diagnosis& diagnosis = exam.diagnosis;
  const auto tails = check_tails(exam);
  check_autocorrelation(exam);
  const Predictions predictions(exam.fine);
  check_horizons(exam, predictions);
  judge_forecasts(exam, predictions, check_change(exam), tails);
  judge_landscape(exam, judge_time_scale(exam), execution);
  // Curves that are far off make every statistic fail.
  if (!exam.scales_agree())
    std::erase_if(diagnosis.findings,
                  [](const Finding& each) { return each.fault >= Fault::jumps; });
  check_curves(exam);

  // Where each step looks right, only the whole shows the fault.
  if (!diagnosis.ok()) return;
  if (diagnosis.landscape.reason.code == "density_differs")
    exam.add(Fault::misfit, remark(Code::wrong_density));
  else if (std::ranges::any_of(
               std::array{diagnosis.landscape, diagnosis.time_scale, diagnosis.forecasts},
               is_contradicted))
    exam.add(Fault::memory, remark(Code::slow_memory));
}

}  // namespace

Diagnosis examine(const Fit& fit, std::span<const Recording> recordings,
                  std::optional<double> missing, const Execution& execution) {
  Series fine = gather(fit, recordings, missing, fit.lag, ShortGaps::end_runs);
  if (fine.increments() < fewest_increments) {
    refuse("a diagnosis needs at least ", fewest_increments, " increments",
           fit.lag > 1 ? message(" of ", fit.lag, " samples each") : "", ", but there are ",
           fine.increments());
  }
  const std::size_t stride = wide_stride(fit, recordings, fine);
  Series wide;
  if (stride > fine.stride || runs(fine) > 2)
    wide = gather(fit, recordings, missing, stride, ShortGaps::bridged);

  Diagnosis diagnosis;
  auto& findings = diagnosis.findings;
  const std::optional<Finding> wrapping = find_wrapping(fine);
  if (auto filling = find_filling(fine)) findings.push_back(std::move(*filling));

  // Noise, or a wall that the fit put just inside the data, leaves samples a little outside.
  const Interval known = hull(fit.domain, widened(fit.support, domain_padding));
  const double outside = cut_outside(fine, known);
  cut_outside(wide, known);
  if (outside > tolerable_outside ||
      !covers(widened(known, 1), strict_range(fine.x.data(), fine.size()))) {
    findings.push_back({Fault::range,
                        remark(Code::out_of_range, fit.support.low, fit.support.high,
                               width(fit.support), 100 * outside),
                        remark(Code::advise_on_range)});
  }

  diagnosis.increments = fine.increments();
  if (diagnosis.increments >= fewest_increments) {
    const bool widens = shows_more(wide, fine);
    const Twins at_the_lag(fit, fine, !widens, execution);
    std::optional<Twins> further;
    if (widens) further.emplace(fit, wide, true, execution);
    Examination exam{fit, recordings, at_the_lag, further ? *further : at_the_lag, diagnosis};
    run_checks(exam, execution);
  } else {
    diagnosis.landscape = {Trust::fails, outside, remark(Code::mostly_outside, 100 * outside)};
    diagnosis.time_scale = diagnosis.forecasts =
        cannot_tell(remark(Code::few_increments, diagnosis.increments));
  }
  if (wrapping) findings.push_back(*wrapping);
  std::ranges::stable_sort(findings, {}, &Finding::fault);
  // These causes spoil the fit itself, so whatever follows them is a symptom.
  const auto cause = std::ranges::find_if(findings, [](const Finding& finding) {
    return finding.fault >= Fault::wrapped && finding.fault <= Fault::oscillation;
  });
  if (cause != findings.end()) findings.erase(cause + 1, findings.end());
  return diagnosis;
}

}  // namespace driftgp::detail
