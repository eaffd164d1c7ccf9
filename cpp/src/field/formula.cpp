// The shortest sums of terms that explain a drift and a b².
//
// The terms of a formula are those of the basis, but about the user's own origin. Each has
// a price in log likelihood. From no terms, and from all, the search makes the best addition,
// removal or exchange until none pays. The result is accepted if its likelihood is within chance of
// what the full fit says is attainable.
#include <algorithm>

#include "driftgp/field_answers.hpp"
#include "field/law.hpp"
#include "inference/parsimony.hpp"
#include "inference/product.hpp"
#include "support/interval.hpp"
#include "support/parallel.hpp"

namespace driftgp {
namespace detail::field {
namespace {

constexpr double collinear = 1e-11;
constexpr int most_moves = 1000;

/// Column t holds the term t of p / scale as a sum of terms of (p - centre) / scale, by Taylor.
RowMatrix shift_of_origin(const Features& features, const FieldBasis& basis) {
  const Index size = features.terms().size();
  RowMatrix shift = RowMatrix::Identity(size, size), power = shift;
  for (int degree = 1; degree <= 3; ++degree) {
    RowMatrix next = RowMatrix::Zero(size, size);
    for (std::size_t a = 0; a < basis.centre.size(); ++a) {
      for (Index t = 0; t < size; ++t) {
        const auto [factor, lower] = features.slope(t, a);
        next.row(lower) += factor * basis.centre[a] / basis.scale[a] / degree * power.row(t);
      }
    }
    shift += power = next;
  }
  return shift;
}

/// Least squares on a changing set of terms, by the sweep operator (Goodnight, 1979). The last row
/// holds the coefficients of the terms that are in, and the scores of those that are out.
class Selection {
 public:
  Selection(const RowMatrix& information, const RowMatrix& score, std::span<const double> prices)
      : size_(score.cols()), table_(size_ + 1, size_ + 1), in_(size_), prices_(prices) {
    table_ << information, score.transpose(), score, 0;
    original_ = information.diagonal();
  }

  bool has(Index t) const { return in_[t]; }
  double coefficient(Index t) const { return table_(size_, t); }
  double variance(Index t) const { return -table_(t, t); }
  double log_likelihood() const { return -table_(size_, size_) / 2; }
  double merit() const { return log_likelihood() - paid_; }

  /// The change of merit if the term is let in or out.
  double gain(Index t) const { return gain(t, table_(size_, t), table_(t, t)); }

  void toggle(Index t) {
    const double pivot = table_(t, t);
    const VectorXd column = table_.col(t);
    for (Index i = 0; i <= size_; ++i) table_.row(i) -= column[i] / pivot * column.transpose();
    table_.row(t) = column.transpose() / std::abs(pivot), table_.col(t) = column / std::abs(pivot);
    table_(t, t) = -1 / pivot;
    in_[t] = !in_[t];
    paid_ += in_[t] ? prices_[t] : -prices_[t];
  }

  void improve() {
    for (int move = 0; move < most_moves; ++move) {
      double best = 1e-6;
      Index first = -1, second = -1;
      for (Index t = 0; t < size_; ++t) {
        const double own = gain(t);
        if (own > best) best = own, first = t, second = -1;
        for (Index u = 0; in_[t] && u < size_; ++u) {
          if (in_[u]) continue;
          const double share = table_(t, u) / table_(t, t);
          const double both = own + gain(u, table_(size_, u) - share * table_(size_, t),
                                         table_(u, u) - share * table_(t, u));
          if (both > best) best = both, first = t, second = u;
        }
      }
      if (first < 0) return;
      toggle(first);
      if (second >= 0) toggle(second);
    }
  }

 private:
  double gain(Index t, double score, double pivot) const {
    if (!in_[t] && !(pivot > collinear * original_[t])) return -infinity;
    return score * score / (2 * pivot) + (in_[t] ? prices_[t] : -prices_[t]);
  }

  Index size_;
  RowMatrix table_;
  VectorXd original_;
  std::vector<bool> in_;
  std::span<const double> prices_;
  double paid_ = 0;
};

TermSum shortest_sum(const Law& law, const TermEvidence& evidence, double unit) {
  const FieldBasis& basis = law.fit().basis;
  const std::vector<Term>& terms = law.features().terms();
  const Index size = terms.size(), D = basis.scale.size();
  const RowMatrix shift = shift_of_origin(law.features(), basis);
  using Rows = Eigen::Map<const RowMatrix>;
  std::vector<double> prices;
  for (const Term& term : terms) prices.push_back(price_of_term(term.degree()));
  Selection grown(inner(inner(Rows(evidence.information.data(), size, size), shift), shift),
                  inner(Rows(evidence.score.data(), size, 1), shift), prices);
  Selection pruned = grown;
  for (Index t = 0; t < size; ++t)
    if (pruned.gain(t) > -infinity) pruned.toggle(t);
  grown.improve(), pruned.improve();
  const Selection& best = pruned.merit() > grown.merit() + 1e-6 ? pruned : grown;

  TermSum sum;
  sum.accepted = best.log_likelihood() > evidence.attainable - telling_deviations * evidence.spread;
  for (Index t = 0; t < size; ++t) {
    if (!best.has(t)) continue;
    const auto& [powers, waves, sine] = terms[t];
    double scale = unit;
    for (Index a = 0; a < D; ++a) scale /= std::pow(basis.scale[a], powers[a]);
    const double coefficient = best.coefficient(t);
    const double deviation =
        std::hypot(std::sqrt(best.variance(t)), evidence.relative_error * coefficient);
    sum.terms.push_back({{powers.begin(), powers.begin() + D},
                         {waves.begin(), waves.begin() + D},
                         sine,
                         scale * coefficient,
                         scale * deviation});
  }
  return sum;
}

}  // namespace
}  // namespace detail::field

FieldFormula field_formula(const FieldFit& fit, const Execution& execution) {
  using namespace detail::field;
  const Law law(fit);
  const std::size_t d = fit.sampling.variables;
  FieldFormula found{std::vector<TermSum>(d), std::vector<TermSum>(d)};
  detail::parallel_for(d, execution, [&](std::size_t i) {
    found.drift[i] = shortest_sum(law, fit.drift_terms[i], law.drift_unit(i));
    found.variance[i] =
        shortest_sum(law, fit.variance_terms[i], std::pow(law.diffusion_unit(i), 2));
  });
  return found;
}

}  // namespace driftgp
