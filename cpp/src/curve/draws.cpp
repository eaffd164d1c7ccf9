// Joint draws of a curve: first the states at the knots that bracket a point, then the bridges
// between them from left to right. Each matrix is worked out once and serves every draw. Bridges
// are held for one block of points at a time.
#include "curve/draws.hpp"

#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "curve/bridge.hpp"
#include "curve/warp.hpp"
#include "support/cholesky.hpp"
#include "support/lanes.hpp"
#include "support/parallel.hpp"
#include "support/random.hpp"

namespace driftgp::detail {
namespace {

/// R with R Rᵀ = P, and S with Sᵀ R = I on its range, so that S Sᵀ inverts P.
template <int D>
struct Root {
  Matrix<D> factor = Matrix<D>::Zero(), inverse = Matrix<D>::Zero();

  Root(const Matrix<D>& covariance, const Vector<D>& scale) {
    pivoted_cholesky(covariance, scale, factor, [&](Eigen::Index column, Eigen::Index pivot) {
      inverse.col(column) = (Vector<D>::Unit(pivot) - inverse * factor.row(pivot).transpose()) /
                            factor(pivot, column);
    });
  }
};

template <int D>
Vector<D> normals(Random& random) {
  Vector<D> values;
  DRIFTGP_UNROLL for (int j = 0; j < D; ++j) values[j] = random.normal();
  return values;
}

/// D successive rows of a matrix, times z.
template <int D, int N>
Vector<D> times(const double* rows, std::span<const double> z) {
  std::array<Lanes<N>, D> sums;
  sums.fill(0.0);
  std::size_t k = 0;
  for (; k + N <= z.size(); k += N) {
    DRIFTGP_UNROLL for (int j = 0; j < D; ++j) sums[j] +=
        Lanes<N>::load(rows + j * z.size() + k) * Lanes<N>::load(&z[k]);
  }
  Vector<D> product = Vector<D>::Zero();
  DRIFTGP_UNROLL for (int j = 0; j < D; ++j) {
    for (int lane = 0; lane < N; ++lane) product[j] += sums[j][lane];
    for (std::size_t rest = k; rest < z.size(); ++rest)
      product[j] += rows[j * z.size() + rest] * z[rest];
  }
  return product;
}

template <int D>
class Sampler {
 public:
  Sampler(const Posterior& posterior, std::span<const double> x) : posterior_(posterior) {
    sorted_.reserve(x.size());
    for (std::size_t i = 0; i < x.size(); ++i)
      if (const double at = among_knots(posterior, x[i]); !std::isnan(at))
        sorted_.push_back({at, i});
    std::ranges::sort(sorted_, {}, &Entry::x);
    if (!posterior.knots.empty()) find_knots();
    if (posterior.factor.empty()) plan_chain();
  }

  /// One draw on its way from left to right.
  struct Walk {
    Random random;
    double offset;
    std::vector<Vector<D>> states;  ///< At `knots_`.
    Vector<D> state = Vector<D>::Zero();
  };

  std::size_t size() const { return sorted_.size(); }

  Walk start(std::uint64_t seed, std::size_t index) const {
    // Only z is common to the drift and the diffusion.
    Random common(seed, Stream::both_curves, index);
    Random own(seed, posterior_.link == Link::identity ? Stream::drift : Stream::diffusion, index);
    const double offset = posterior_.offset + posterior_.offset_std * own.normal();
    std::vector<Vector<D>> states(knots_.size());
    posterior_.factor.empty() ? draw_chain(own, states) : draw_factor(common, states);
    return {own, offset, std::move(states)};
  }

  /// Makes the points [first, last), in order of x, those that `advance` passes.
  void plan_block(std::size_t first, std::size_t last, const Execution& execution) {
    points_.resize(last - first);
    parallel_ranges(points_.size(), 4096, execution, [&](std::size_t from, std::size_t to) {
      for (std::size_t i = from; i < to; ++i) points_[i] = plan_point(first + i);
    });
  }

  void advance(Walk& walk, double* out) const {
    Random random = walk.random;
    Vector<D> state = walk.state;
    for (const Point& point : points_) {
      if (point.moves) {
        if (point.follows_knot) state = walk.states[point.left];
        const auto& [behind, ahead, root] = point.bridge;
        state = behind * state + (ahead * walk.states[point.right] + root * normals<D>(random));
      }
      out[point.position] = apply_link(posterior_.link, point.gain, walk.offset + state[0]);
    }
    walk.random = random, walk.state = state;
  }

 private:
  struct Entry {
    double x;
    std::size_t position;
  };
  struct Point {
    std::size_t position = 0;
    double gain = 1;
    std::size_t left = 0, right = 0;  ///< In `knots_`.
    bool follows_knot = true;         ///< Otherwise it follows the previous point.
    bool moves = false;               ///< False at a repeated point, and where there are no knots.
    Bridge<D> bridge{Matrix<D>::Zero(), Matrix<D>::Zero(),
                     Matrix<D>::Zero()};  ///< With a root of its noise.
  };
  /// s - mean = slope · (previous s - its mean) + root · N(0, I)
  struct ChainStep {
    Matrix<D> slope, root;
  };

  static Matrix<D> block(const std::vector<double>& blocks, std::size_t knot) {
    return Eigen::Map<const Matrix<D>>(&blocks[knot * D * D]).transpose();
  }
  Vector<D> mean(std::size_t knot) const { return Vector<D>(&posterior_.mean[knot * D]); }

  double xi_at(std::size_t i) const { return to_warped(posterior_.warp, sorted_[i].x); }

  void find_knots() {
    const auto& knots = posterior_.knots;
    for (auto entry = sorted_.begin(); entry != sorted_.end();) {
      const double xi = xi_at(entry - sorted_.begin());
      const Bracket around = bracket(knots, xi, 1);
      for (std::size_t knot : {around.left, around.right}) {
        if (knots_.empty() || knots_.back() < knot) knots_.push_back(knot);
      }
      if (xi >= knots.back()) return;
      entry = std::partition_point(entry + 1, sorted_.end(), [&](const Entry& next) {
        return to_warped(posterior_.warp, next.x) < knots[around.right];
      });
    }
  }

  Point plan_point(std::size_t i) const {
    Point point{sorted_[i].position, gain(posterior_.warp, sorted_[i].x)};
    const double xi = xi_at(i), previous = xi_at(i - (i > 0));
    point.moves = !knots_.empty() && (i == 0 || xi != previous);
    if (!point.moves) return point;

    const auto& knots = posterior_.knots;
    const double rate = decay_rate(posterior_.nu, posterior_.lengthscale);
    Bracket around = bracket(knots, xi, rate);
    point.follows_knot = i == 0 || (xi >= knots[around.left] && previous < knots[around.left]);
    if (!point.follows_knot) around.behind = rate * (xi - previous);
    point.left = std::ranges::lower_bound(knots_, around.left) - knots_.begin();
    point.right = point.left + (around.right - around.left);
    point.bridge = bridge<D>(around.behind, around.ahead);
    const Vector<D> scale = transition<D>(around.behind).Q.diagonal();
    point.bridge.noise = posterior_.sigma * Root<D>(point.bridge.noise, scale).factor;
    return point;
  }

  /// Knots that bracket no point are summed out: the slopes Cov(s_{k+1}, s_k) P_k⁻¹ multiply.
  void plan_chain() {
    for (std::size_t i = 0; i < knots_.size(); ++i) {
      const Matrix<D> covariance = block(posterior_.covariance, knots_[i]);
      Matrix<D> slope = Matrix<D>::Zero(), rest = covariance;
      if (i > 0) {
        slope.setIdentity();
        for (std::size_t knot = knots_[i - 1]; knot < knots_[i]; ++knot) {
          const Matrix<D> here = block(posterior_.covariance, knot);
          const Matrix<D> inverse = Root<D>(here, here.diagonal()).inverse;
          slope = block(posterior_.cross, knot).transpose() * inverse * inverse.transpose() * slope;
        }
        rest -= slope * block(posterior_.covariance, knots_[i - 1]) * slope.transpose();
      }
      chain_.push_back({slope, Root<D>(rest, covariance.diagonal()).factor});
    }
  }

  void draw_chain(Random& random, std::vector<Vector<D>>& states) const {
    Vector<D> deviation = Vector<D>::Zero();
    for (std::size_t i = 0; i < knots_.size(); ++i) {
      deviation = chain_[i].slope * deviation + chain_[i].root * normals<D>(random);
      states[i] = mean(knots_[i]) + deviation;
    }
  }

  void draw_factor(Random& random, std::vector<Vector<D>>& states) const {
    const std::size_t rank = posterior_.factor.size() / posterior_.mean.size();
    std::vector<double> z(rank);
    for (double& value : z) value = random.normal();
    dispatch([&](auto width) {
      for (std::size_t i = 0; i < knots_.size(); ++i)
        states[i] = mean(knots_[i]) + times<D, width>(&posterior_.factor[knots_[i] * D * rank], z);
    });
  }

  const Posterior& posterior_;
  std::vector<Entry> sorted_;       ///< By increasing x, without NaN.
  std::vector<Point> points_;       ///< Of the present block.
  std::vector<std::size_t> knots_;  ///< Those that bracket a point, in order.
  std::vector<ChainStep> chain_;
};

}  // namespace

void draw_curves(const Posterior& posterior, std::span<const double> x, std::size_t count,
                 std::uint64_t seed, std::span<double> out, const Execution& execution) {
  if (out.empty()) return;
  with_state_size(posterior.nu, [&](auto size) {
    constexpr std::size_t block = 1 << 15;
    Sampler<size> sampler(posterior, x);
    if (sampler.size() < x.size()) std::ranges::fill(out, std::numeric_limits<double>::quiet_NaN());
    const bool one_block = sampler.size() <= block;
    std::vector<std::optional<typename Sampler<size>::Walk>> walks(one_block ? 0 : count);
    for (std::size_t first = 0; first < sampler.size(); first += block) {
      const std::size_t last = std::min(first + block, sampler.size());
      sampler.plan_block(first, last, {execution.threads});
      const Execution stage = stage_of(execution, first, last, sampler.size());
      parallel_ranges(
          count, 1 + block / (last - first), stage, [&](std::size_t from, std::size_t to) {
            for (std::size_t row = from; row < to; ++row) {
              auto walk = first == 0 ? sampler.start(seed, row) : std::move(*walks[row]);
              sampler.advance(walk, &out[row * x.size()]);
              if (!one_block) walks[row] = std::move(walk);
            }
          });
    }
  });
}

}  // namespace driftgp::detail
