#include "field/potential.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "inference/product.hpp"

namespace driftgp::detail::field {
namespace {

constexpr double jitter =
    1e-4;  // Of a variance of the curl, which neighbouring cells nearly share.

/// For each component, a column for each probe: what its whitened features add to the curl there.
std::array<RowMatrix, 2> curl_of_features(const Dictionary& dictionary, const Small& variance,
                                          std::span<Regression> components) {
  const Features& features = dictionary.features();
  const auto& places = dictionary.places();
  const Index probes = std::min<Index>(places.size(), curl_probes), size = features.size();
  RowMatrix along_x(probes, size), along_y(probes, size);
  std::vector<double> values(features.rows(1) * features.stride());
  for (Index k = 0; k < probes; ++k) {
    features.expect(places[k * places.size() / probes], nullptr, 1, size, values.data());
    for (Index f = 0; f < size; ++f) {
      const bool counts = f >= std::ssize(features.terms()) || features.terms()[f].degree() > 1;
      along_x(k, f) = counts * values[features.stride() + f];
      along_y(k, f) = counts * values[2 * features.stride() + f];
    }
  }
  dictionary.whiten(along_x), dictionary.whiten(along_y);
  // Q⁻¹ is needed only up to a factor.
  const double xx = 1, xy = variance(0, 1) / variance(0, 0), yy = variance(1, 1) / variance(0, 0);
  std::array<RowMatrix, 2> curls{(yy * along_y + xy * along_x).transpose(),
                                 (-xy * along_y - xx * along_x).transpose()};
  for (int i = 0; i < 2; ++i)
    curls[i].conservativeResize(components[i].posterior().mean.size(), probes);
  return curls;
}

}  // namespace

void weigh_potential(const Dictionary& dictionary, const Small& variance,
                     std::span<Regression> components) {
  const auto curls = curl_of_features(dictionary, variance, components);
  const Index probes = curls[0].cols();
  RowMatrix prior = RowMatrix::Zero(probes, probes), mean = RowMatrix::Zero(probes, 1);
  std::array<RowMatrix, 2> roots, spreads;
  for (int i = 0; i < 2; ++i) {
    const Weights& posterior = components[i].posterior();
    prior += gram(components[i].prior_deviations().asDiagonal() * curls[i]);
    roots[i] = inner(posterior.root.transpose(), curls[i]), spreads[i] = gram(roots[i]);
    mean += inner(curls[i], posterior.mean);
  }
  const RowMatrix nugget = jitter * prior.diagonal().asDiagonal();

  // With no constraint to speak of, the ratio is 1.
  double best = 0;
  RowMatrix errors, solved;
  for (const double share : curl_shares) {
    const RowMatrix own = share * prior + nugget;
    const RowMatrix root = inverse_root(own + spreads[0] + spreads[1], 1e-300);
    const RowMatrix before = inverse_root(own + prior, 1e-300),
                    half = inner(root.transpose(), mean);
    const double evidence =
        (root.diagonal().array() / before.diagonal().array()).log().sum() - half.squaredNorm() / 2;
    if (!(evidence > best + evidence_for_potential)) break;
    best = evidence, errors = own, solved = inner(root, half);
  }
  for (int i = 0; i < 2 && best > 0; ++i) {
    Weights& posterior = components[i].posterior();
    posterior.mean -= inner(posterior.root, inner(roots[i].transpose(), solved));
    // For one component, the doubt of the other is part of the errors.
    const RowMatrix whitener = inverse_root(errors + spreads[1 - i], 1e-300);
    RowMatrix precision = gram(inner(whitener.transpose(), roots[i].transpose()));
    precision.diagonal().array() += 1;
    posterior.root = inner(inverse_root(std::move(precision), 1).transpose(), posterior.root);
  }
}

}  // namespace driftgp::detail::field
