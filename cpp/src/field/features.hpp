// The functions of which a drift is built, and their means under a Gaussian.
//
// A term is u^α times the cosine or sine of k · u, where k lies on the periodic axes and α on the
// others, with |α| + |k| ≤ 3. Under N(μ, Σ), E u^α exp(i k · u) is exp(i k · μ - k Σ k / 2) times a
// moment of N(μ + i Σ k, Σ). A bump exp(-|u - c|² / 2ℓ²) has the mean of one widened by Σ. The
// derivatives of a mean with respect to μ are the means of the derivatives.
#pragma once

#include <array>
#include <vector>

#include "field/small.hpp"

namespace driftgp::detail::field {

struct Term {
  std::array<int, most_coordinates> powers{}, waves{};  ///< α, and k in turns to the period.
  bool sine = false;

  int degree() const;
  bool is_wave() const { return waves != decltype(waves){}; }
  bool operator==(const Term&) const = default;
};

class Features {
 public:
  explicit Features(const FieldBasis& basis);

  /// By degree. A sine follows its cosine.
  const std::vector<Term>& terms() const { return terms_; }
  Index size() const { return size_; }
  /// The distance between rows of values, which leaves room for whole registers.
  Index stride() const { return size_ + 8; }
  /// The value, then each first derivative, then the second ones (0, 0), (0, 1), …, (1, 1), ….
  Index rows(int derivatives) const;

  /// Fills the rows for the features up to `count`, at a point in standard coordinates. With a
  /// `covariance`, which may be a little indefinite, they are means about that point.
  void expect(const Point& mean, const Small* covariance, int derivatives, Index count,
              double* out) const;

  /// The derivative of a term along an axis is a multiple of another term.
  struct Slope {
    double factor = 0;
    int term = 0;
  };
  const Slope& slope(std::size_t term, int axis) const {
    return slopes_[axis * terms_.size() + term];
  }

 private:
  struct Block {
    std::vector<int> axes;
    Point widths{};
    Index first = 0, size = 0;
    std::vector<double> centres{};  ///< Axis by axis, each `size` + 8 long.
  };

  void expect_terms(const Point& mean, const Small* covariance, int derivatives, double* out) const;
  template <int N, int Axes>
  void expect_bumps(const Block& block, const Point& mean, const Small* covariance, int derivatives,
                    double* out) const;

  int dimension_;
  Point periods_{};
  std::vector<Term> terms_;
  std::vector<std::array<int, 3>> factors_;  ///< The axes of u^α, with `dimension_` for a 1.
  std::vector<Slope> slopes_;
  std::vector<Block> blocks_;
  Index size_ = 0;
};

/// out[r] = weights · (row r of `values`), for the first `rows` rows.
void contract(const double* values, Index rows, Index stride, std::span<const double> weights,
              double* out);

}  // namespace driftgp::detail::field
