// The shortest sums of terms for a and b². One variable has so few terms that every sum is tried.
// b² comes first. If it has a formula, the drift is sought for that b.
#include <cmath>
#include <map>
#include <numbers>

#include "driftgp/forms.hpp"
#include "forms/departure.hpp"
#include "inference/parsimony.hpp"

namespace driftgp {
namespace detail {
namespace {

constexpr int highest_degree = 3;
/// Of each of the two tests that a formula must pass.
constexpr double least_p_value = 0.01;

std::vector<FormulaTerm> candidates(const Fit& fit) {
  std::vector<FormulaTerm> terms{{{0}, {0}}};
  for (int degree = 1; degree <= highest_degree; ++degree) {
    if (fit.period)
      terms.insert(terms.end(), {{{0}, {degree}, false}, {{0}, {degree}, true}});
    else
      terms.push_back({{degree}, {0}});
  }
  return terms;
}

Terms tabulated(const std::vector<FormulaTerm>& sum, const Marginal& marginal) {
  using std::numbers::pi;
  std::vector<int> powers;
  for (const FormulaTerm& term : sum) powers.push_back(term.powers[0]);
  if (!marginal.fit.period) return monomials(marginal.x, powers);
  const ArrayXd angle = 2 * pi / *marginal.fit.period * marginal.x;
  Terms terms{MatrixXd(angle.size(), sum.size())};
  for (std::size_t j = 0; j < sum.size(); ++j)
    terms.values.col(j) = (sum[j].waves[0] * angle - sum[j].sine * pi / 2).cos();
  return terms;
}

/// Every sum whose terms the data tells apart, by its misfit plus the price of its terms.
std::multimap<double, std::vector<FormulaTerm>> ranked_sums(const Marginal& marginal) {
  const std::vector<FormulaTerm> all = candidates(marginal.fit);
  std::multimap<double, std::vector<FormulaTerm>> ranked;
  // b² is never zero, so it needs a term.
  for (unsigned set = marginal.measured != Measured::drift; set < 1u << all.size(); ++set) {
    std::vector<FormulaTerm> sum;
    double price = 0;
    for (std::size_t t = 0; t < all.size(); ++t) {
      if ((set >> t & 1) == 0) continue;
      sum.push_back(all[t]);
      price += price_of_term(all[t].powers[0] + all[t].waves[0]);
    }
    const TermFit fitted(marginal, tabulated(sum, marginal));
    if (fitted.distinct) ranked.emplace(price + fitted.residual.squaredNorm() / 2, sum);
  }
  return ranked;
}

TermSum shortest_sum(const Marginal& marginal) {
  // The terms that a short sum lacks take the first places in its test, and would hide what no sum
  // has. So the sum of all must pass too.
  const TermFit whole(marginal, tabulated(candidates(marginal.fit), marginal));
  const bool possible = !whole.distinct || p_value_of(whole) > least_p_value;
  TermSum best;
  for (const auto& [cost, terms] : ranked_sums(marginal)) {
    const TermFit fitted(marginal, tabulated(terms, marginal));
    const bool accepted = possible && p_value_of(fitted) > least_p_value;
    if (!accepted && !best.terms.empty()) continue;
    best = {terms, accepted};
    const VectorXd deviations = fitted.deviations();
    for (Index t = 0; t < deviations.size(); ++t)
      best.terms[t].coefficient = fitted.coefficients[t], best.terms[t].deviation = deviations[t];
    if (accepted) break;
  }
  return best;
}

}  // namespace
}  // namespace detail

Formula formula(const Fit& fit) {
  using namespace detail;
  const Marginal of_variance(fit, Measured::variance);
  const TermSum variance = shortest_sum(of_variance);
  std::optional<HeldDiffusion> held;
  if (variance.accepted)
    held = TermFit(of_variance, tabulated(variance.terms, of_variance)).as_held();
  return {shortest_sum({fit, Measured::drift, held}), variance};
}

}  // namespace driftgp
