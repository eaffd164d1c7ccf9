#include "diagnose/increments.hpp"

#include <algorithm>
#include <cmath>

namespace driftgp::detail {

namespace {

/// A band with fewer residuals has no sound standard error.
constexpr double fewest_in_band = 30;
/// Of the log of a band's variance: b is then off by a tenth.
constexpr double scatter_that_matters = 0.2;
/// χ² over the eight bands passes this by chance once in about 5,000 times.
constexpr double telling_chi_square = 30;
/// Of the mean squared drift: the drift is then off by a fifth.
constexpr double bias_that_matters = 0.04;

/// The size that this share of the residuals exceeds.
double rare_size(const Residuals& residuals, double share) {
  std::vector<double> sizes(residuals.raw.size());
  std::ranges::transform(residuals.raw, sizes.begin(), [](double r) { return std::abs(r); });
  const auto rare = sizes.begin() + static_cast<std::size_t>(share * residuals.count);
  std::ranges::nth_element(sizes, rare, std::greater{});
  return *rare;
}

}  // namespace

std::optional<Departure> check_tails(Examination& exam) {
  double multiple_found = 0, seen_found = 0, due_found = 0;
  const double ratio = exam.data.count / exam.twin.count;
  for (const double multiple : {1, 2, 3, 4, 6, 8, 12}) {
    const double seen = exam.data.count_beyond(multiple),
                 due = exam.twin.count_beyond(multiple) * ratio;
    const double error = std::sqrt((due + ratio) * (1 + ratio));
    append(exam.diagnosis.tails, multiple, seen / exam.data.count, due / exam.data.count,
           error / exam.data.count);
    if (multiple >= 3 && seen > 3 * due + 2 && seen > due + 5 * error + 2)
      multiple_found = multiple, seen_found = seen, due_found = due;
  }
  const double largest = exam.data.largest;
  if (multiple_found == 0 && !(largest > std::max(7., 1.6 * exam.twin.largest))) return {};

  RunningMean squares;
  for (std::size_t i = 0; i < exam.data.raw.size(); ++i)
    if (exam.data.series.linked(i)) squares.add(std::pow(exam.data.raw[i], 2));
  const double increments = 1. * exam.fit.report.increments / exam.fit.lag;
  const bool allowed =
      exam.bands_allow(std::sqrt(squares.variance() / increments) / squares.mean());
  exam.add(Fault::jumps,
           multiple_found == 0
               ? remark(Code::one_jump, largest, allowed)
               : remark(Code::heavy_tails, seen_found, multiple_found, due_found, largest, allowed),
           remark(Code::advise_on_jumps), allowed);

  // The largest step in a thousand or, where fewer stand out, the largest of all.
  const double rarity = seen_found > exam.data.count / 1000 ? 1000 : exam.data.count + 1;
  const double factor = rare_size(exam.data, 1 / rarity) / rare_size(exam.twin, 1 / rarity);
  return Departure{std::abs(std::log(factor)), 0,
                   remark(Code::rare_steps_differ, std::min(rarity, exam.data.count), factor)};
}

void check_curves(Examination& exam) {
  const Fault first_excused =
      exam.fit.scheme == Scheme::kolmogorov ? Fault::misfit : Fault::autocorrelation;
  for (const Finding& finding : exam.diagnosis.findings) {
    if (finding.fault < first_excused) return;
  }
  const double inflation = exam.inflation(exam.data);
  const auto data = exam.data.by_band(), twin = exam.twin.by_band();
  double chi_square = 0, squared_bias = 0;
  Comparison log_variances;
  for (std::size_t b = 0; b < Residuals::bands; ++b) {
    if (std::min(data[b].means.count, twin[b].means.count) < fewest_in_band) continue;
    const Estimate seen = data[b].means.estimate(), due = twin[b].means.estimate();
    const double squared = std::pow(seen.value - due.value, 2);
    chi_square += squared / (inflation * seen.error * seen.error + due.error * due.error);
    squared_bias += squared / Residuals::bands;
    const Estimate size = data[b].squares.estimate(), due_size = twin[b].squares.estimate();
    append(log_variances, b, std::log(size.value), std::log(due_size.value),
           std::hypot(std::sqrt(inflation) * size.error / size.value,
                      due_size.error / due_size.value));
  }
  const auto band = worst(log_variances, scatter_that_matters);
  const bool far_off = !exam.scales_agree();
  if (!band && !far_off &&
      !(chi_square > telling_chi_square && squared_bias > bias_that_matters * exam.data.signal))
    return;
  const std::size_t b = band ? log_variances.at[*band] : 0;
  exam.add(Fault::misfit, far_off ? remark(Code::wrong_scatter, exam.data.scale / exam.twin.scale)
                          : band
                              ? remark(Code::wrong_local_scatter, b == 0,
                                       exam.fine.edges[b - (b > 0)], width(exam.fit.support),
                                       std::sqrt(data[b].squares.mean() / twin[b].squares.mean()))
                              : remark(Code::wrong_drift));
}

}  // namespace driftgp::detail
