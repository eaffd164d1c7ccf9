#include "field/dictionary.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "inference/product.hpp"
#include "inference/relevance.hpp"
#include "support/dispatch.hpp"
#include "support/interval.hpp"

namespace driftgp::detail::field {

Dictionary::Dictionary(const States& states, int step)
    : states_(states), basis_(states.basis()), features_(basis_), ends_{features_.size()} {
  const int D = dimension();
  for (Index c = 0; c < states.size(); ++c) {
    Point& place = places_.emplace_back();
    for (int a = 0; a < D; ++a) {
      place[a] = (states.mean(c, step)[a] + states.mean(c, step + 1)[a]) / 2;
      const auto variance = [&](int state) {
        return states.covariance(c, state, state)[a * (states.stride() + 1)];
      };
      const double of_key = std::pow(states.occupancy().spread[c * D + a] / basis_.scale[a], 2);
      narrowest_[a] += states.count(c) * ((variance(step) + variance(step + 1)) / 2 - of_key);
    }
  }
  for (double& width : narrowest_)
    width = finest_width * std::sqrt(std::max(width, 0.) / states.windows());
}

double Dictionary::width(int axis, double widest, int tier) const {
  const double period = basis_.period[axis] / basis_.scale[axis];
  const double most = period > 0 ? widest_share_of_period * period : infinity;
  return std::min(std::max(std::ldexp(std::min(widest, most), -tier), narrowest_[axis]), most);
}

Point Dictionary::joint_widths(int tier) const {
  const int D = dimension();
  Point widths{};
  for (int a = 0; a < D; ++a)
    widths[a] = width(a, D == 1 ? axis_width : D == 2 ? joint_width_in_plane : joint_width, tier);
  return widths;
}

Features Dictionary::kernel_of(const Point& widths) const {
  const int D = states_.layout().coordinates;
  Bumps bumps{{widths.begin(), widths.begin() + D}};
  for (const Point& place : places_)
    bumps.centres.insert(bumps.centres.end(), &place[0], &place[0] + D);
  return Features({basis_.centre, basis_.scale, basis_.period, {bumps}});
}

// A bump that is half as wide is the fourth power of the first.
double Dictionary::strongest_detail(int tier, const ArrayXd& residuals,
                                    const ArrayXd& weights) const {
  const Features kernel = kernel_of(joint_widths(tier));
  std::vector<double> row(kernel.stride());
  Eigen::Map<ArrayXd> bump(row.data() + kernel.terms().size(), places_.size());
  const ArrayXd scores = weights * residuals;
  double strongest = 0;
  for (std::size_t c = 0; c < places_.size(); c += places_.size() / detail_probes + 1) {
    kernel.expect(places_[c], nullptr, 0, kernel.size(), row.data());
    for (int halving = 0; halving < 2; ++halving) {
      if (halving > 0) bump = bump.max(1e-20).square().square();
      strongest = std::max(
          strongest, std::abs((bump * scores).sum()) / std::sqrt((bump.square() * weights).sum()));
    }
  }
  return strongest;
}

bool Dictionary::reach(int tiers) {
  const int D = states_.layout().coordinates;
  const auto& joint = D <= 2 ? joint_bumps_in_plane : joint_bumps;
  for (int tier = ends_.size() - 1; tier < tiers; ++tier) {
    if (tier == std::ssize(axis_bumps) || (D > 1 && joint[tier] == 0)) return false;
    // A block is worth having if it is clearly narrower than the last of its kind, on some axis.
    const std::size_t blocks = whiteners_.size();
    bool narrower = tier == 0;
    for (int a = 0; a < D; ++a) {
      Point one{};
      one[a] = width(a, axis_width, tier);
      if (tier == 0 || one[a] < least_narrowing * width(a, axis_width, tier - 1))
        add_block(one, axis_bumps[tier]);
      narrower = narrower || joint_widths(tier)[a] < least_narrowing * joint_widths(tier - 1)[a];
    }
    if (D > 1 && narrower) add_block(joint_widths(tier), joint[tier]);
    if (whiteners_.size() == blocks) return false;
    features_ = Features(basis_);
    ends_.push_back(features_.size());
  }
  return true;
}

void Dictionary::add_block(const Point& widths, std::size_t most) {
  const int D = states_.layout().coordinates;
  const Index cells = places_.size(), rank = std::min<Index>(most, cells);
  Bumps chosen{{widths.begin(), widths.begin() + D}};
  const Features kernel = kernel_of(widths);
  std::vector<double> row(kernel.stride());
  double* const column = row.data() + kernel.terms().size();

  // Dense regions get centres first.
  ArrayXd unspanned = ArrayXd::Ones(cells), shares(cells), priority(cells);
  for (Index c = 0; c < cells; ++c) {
    shares[c] = states_.count(c) / states_.windows();
    priority[c] = std::sqrt(shares[c]) * (1 + tie_margin * c);
  }
  RowMatrix factor(rank, cells), among(rank, rank);
  std::vector<Index> pivots;
  for (Index k = 0, pivot; k < rank && (unspanned * shares).sum() > unspanned_share; ++k) {
    (unspanned * priority).maxCoeff(&pivot);
    pivots.push_back(pivot);
    kernel.expect(places_[pivot], nullptr, 0, kernel.size(), row.data());
    for (Index j = 0; j <= k; ++j) among(j, k) = among(k, j) = column[pivots[j]];
    dispatch([&](auto) {
      for (Index j = 0; j < k; ++j) {
        const double* __restrict earlier = &factor(j, 0), weight = earlier[pivot];
        for (Index c = 0; c < cells; ++c) column[c] -= weight * earlier[c];
      }
    });
    const double scale = 1 / std::sqrt(unspanned[pivot]);
    for (Index c = 0; c < cells; ++c) {
      factor(k, c) = scale * column[c];
      unspanned[c] = std::max(unspanned[c] - factor(k, c) * factor(k, c), 0.);
    }
    chosen.centres.insert(chosen.centres.end(), &places_[pivot][0], &places_[pivot][0] + D);
  }
  whiteners_.push_back(inverse_root(among.topLeftCorner(pivots.size(), pivots.size()), 1e-9));
  unspanned_.push_back((unspanned * shares).sum());
  basis_.bumps.push_back(std::move(chosen));
}

std::vector<Index> Dictionary::groups(int tiers) const {
  std::vector<Index> sizes;
  for (const Term& term : features_.terms()) {
    if (!term.sine) sizes.push_back(0);
    ++sizes.back();
  }
  for (Index first = ends_[0], block = 0; first < ends_[tiers]; first += sizes.back())
    sizes.push_back(whiteners_[block++].rows());
  return sizes;
}

double Dictionary::unspanned_variance(std::span<const Group> learned) const {
  double variance = 0;
  for (std::size_t first = groups(0).size(), g = first; g < learned.size(); ++g)
    variance += learned[g].variance * unspanned_[g - first];
  return variance;
}

void Dictionary::transform(RowMatrix& rows, bool transposed) const {
  for (Index first = ends_[0], block = 0; first < rows.cols(); ++block) {
    const RowMatrix& whitener = whiteners_[block];
    auto part = rows.middleCols(first, whitener.rows());
    const RowMatrix columns = part.transpose();
    part = inner(transposed ? RowMatrix(whitener.transpose()) : whitener, columns).transpose();
    first += whitener.rows();
  }
}

void Dictionary::whiten(RowMatrix& rows) const { transform(rows, true); }
void Dictionary::unwhiten(RowMatrix& rows) const { transform(rows, false); }

}  // namespace driftgp::detail::field
