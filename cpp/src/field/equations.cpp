#include "field/equations.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail::field {
namespace {

constexpr int most_derivatives = 1 + most_coordinates * (most_coordinates + 3) / 2;
constexpr std::size_t cells_per_task = 128;

using Block = Eigen::Map<const Small, 0, Eigen::OuterStride<>>;

/// The drift about one step of a cell's mean path.
struct Linearisation {
  std::array<Small, 2> ends;  ///< R = ends[0] · (first state) + ends[1] · (second state)
  std::array<Small, most_coordinates> hessians;
  Small slope, flow;
  Small noise_slope;  ///< Of each log b².
  Gaussian curvature;
  std::array<Gaussian, 2> nodes;
  double coarseness = 0;
};

/// The spectral radius, near enough: |F⁸|^⅛.
double spectral_radius(Small matrix) {
  for (int i = 0; i < 3; ++i) matrix = product(matrix, matrix);
  return std::sqrt(std::sqrt(std::sqrt(matrix.norm())));
}

/// The factor that brings a size smoothly under a limit, and leaves a small one alone.
double bounding(double size, double limit) {
  const double ratio = size / std::max(limit, 1e-300), square = ratio * ratio;
  return 1 / std::sqrt(std::sqrt(1 + std::min(square * square, 1e300)));
}

/// exp F, by a series that stays bounded where the drift is stiff.
Small propagator(const Small& flow) {
  const Small root = Small::Identity(flow.rows(), flow.cols()) + flow / 2 / (1 + flow.norm() / 4);
  return product(root, root);
}

class Writer {
 public:
  Writer(const States& states, const Features& features, Index count, const Estimate& estimate)
      : states_(states),
        features_(features),
        estimate_(estimate),
        layout_(states.layout()),
        d_(layout_.variables),
        D_(layout_.coordinates),
        driven_(layout_.driven_axis(0)),
        count_(count),
        offset_(std::sqrt(layout_.order / 12.)),
        values_(2 * features.rows(2) * features.stride()),
        nudged_(values_.size() / 2) {}

  /// Fills the cell's row of the design, and adds to `ito`.
  CellEquation write(Index cell, int delay, bool thorough, CellModel& model, double* design,
                     RowMatrix& ito) {
    cell_ = cell, model_ = &model;
    CellEquation equation;
    const int last = states_.steps() - 1;
    const int reach = thorough ? layout_.order : delay * layout_.order;
    // The equation's own step comes last, and leaves its gradients for Itô's term.
    for (int step = 0; step <= (thorough ? last : reach); ++step)
      if (step != delay) settle(step);
    settle(delay);
    equation.residual[0] = covariance(delay, delay);
    for (int k = 1; k <= reach; ++k) equation.residual[k] = covariance(0, k);
    if (thorough) equation.memory = covariance(0, last);

    if (delay > 0 && thorough && !model.skew) model.skew = skew_of_drift();
    const Linearisation& own = steps_[delay];
    equation.coarseness = own.coarseness;
    equation.slope = own.slope.middleCols(driven_, d_);
    const Small spread = between(delay, delay);
    for (int i = 0; i < d_; ++i) {
      const Small bent = product(own.hessians[i], spread);
      equation.bend[i] = std::max(bent.cwiseProduct(bent.transpose()).sum() / 2, 0.);
      equation.rate[i] =
          states_.mean(cell, delay + 1)[driven_ + i] - states_.mean(cell, delay)[driven_ + i];
      for (int a = 0; a < D_; ++a) {
        equation.truncation[i] -= own.slope(i, a) * own.curvature.mean[a];
        for (int b = 0; b < D_; ++b) {
          equation.truncation[i] -= own.hessians[i](a, b) * own.curvature.covariance(a, b) / 2;
          equation.convexity[i] += own.noise_slope(i, a) * spread(a, b) * own.noise_slope(i, b) / 2;
        }
      }
    }
    std::fill_n(design, count_, 0);
    for (int i = 0; i < d_; ++i) {
      // What the cell itself shows bounds these, or a wild estimate would silence its critics.
      const double seen = scatter(delay, i),
                   limit = most_curvature * std::hypot(std::sqrt(seen), equation.rate[i]);
      const auto bounded = [](double x, double most) { return x * bounding(std::abs(x), most); };
      const double skew = bounded(model.skew.value_or(Point{})[i], limit);
      equation.rate[i] -= skew, equation.skew[i] = skew_doubt * skew;
      equation.truncation[i] =
          bounded(truncation_error * own.coarseness * equation.truncation[i], limit);
      equation.bend[i] = bounded(equation.bend[i], seen);
      const double doubt = closure_error * closure_error * equation.bend[i] +
                           std::pow(equation.skew[i], 2) + std::pow(equation.truncation[i], 2);
      equation.reliability[i] = 1 / (1 + doubt * states_.count(cell) / model.variance(i, i));
    }
    add_ito(equation.reliability, ito);
    for (const double side : {-offset_, offset_}) {
      const Gaussian state = node(delay, side);
      features_.expect(state.mean, &state.covariance, 0, count_, values_.data());
      for (Index k = 0; k < count_; ++k) design[k] += values_[k] / 2;
    }
    return equation;
  }

 private:
  Block block(int first, int second) const {
    return {states_.covariance(cell_, first, second), D_, D_, {states_.stride()}};
  }

  Gaussian node(int step, double time) const {
    const Point &start = states_.mean(cell_, step), &end = states_.mean(cell_, step + 1);
    const Block early = block(step, step), late = block(step + 1, step + 1);
    Gaussian state{{}, Small(D_, D_)};
    for (int a = 0; a < D_; ++a) {
      state.mean[a] =
          (0.5 - time) * start[a] + (0.5 + time) * end[a] - model_->curvature[step].mean[a];
      for (int b = 0; b < D_; ++b)
        state.covariance(a, b) = (0.5 - time) * early(a, b) + (0.5 + time) * late(a, b) -
                                 model_->sensor(a, b) - model_->curvature[step].covariance(a, b);
    }
    return state;
  }

  void add_ito(const Point& reliability, RowMatrix& ito) const {
    for (int i = 0; i < d_; ++i) {
      for (int j = 0; j < d_; ++j) {
        const double weight = reliability[i] * model_->variance(j, i) / model_->variance(i, i) / 4;
        const double* early = &values_[(1 + driven_ + j) * features_.stride()];
        const double* late = early + values_.size() / 2;
        for (Index k = 0; k < ito.cols(); ++k) ito(i, k) += weight * (early[k] + late[k]);
      }
    }
  }

  /// By the second step the bend of the drift has skewed the state. A kick k that grows as H(x, x)
  /// / 2 gives the third moments 3 k M, with M = Cᵀ H C, and adds ∂ₖ(M · ∇∇φ) / 2 to the mean of φ.
  Point skew_of_drift() {
    Point added{};
    constexpr double nudge = 1e-4;
    const Index stride = features_.stride();
    for (int step = 0; step < 2; ++step) {
      const Linearisation& line = steps_[step];
      const Small mean =
          step == 0 ? between(0, 1) : Small((2 * block(1, 1) + block(2, 2)) / 3 - model_->sensor);
      const Small change = (block(1, 1) + block(1, 2) - block(0, 1) - block(0, 2)) / 2;
      const Small kicks =
          propagator(step == 0 ? Small((line.flow + steps_[1].flow) / 2) : Small(line.flow / 3));
      const double* before = &values_[step * values_.size() / 2];
      for (int j = 0; j < d_; ++j) {
        Small moments = product(mean.transpose(), product(line.hessians[j], mean));
        if (step == 0)
          moments += product(change.transpose(), product(line.hessians[j], change)) / 12;
        if (step == 1) moments /= 2;
        const double size = moments.norm();
        if (!(size > negligible_skew)) continue;
        const double spread = std::max(steps_[1].nodes[step].covariance.trace(), 0.) / D_;
        moments *=
            bounding(size * kicks.col(driven_ + j).norm(), most_skew * spread * std::sqrt(spread));
        Gaussian state = steps_[1].nodes[step];
        for (int a = 0; a < D_; ++a) state.mean[a] += nudge * kicks(a, driven_ + j);
        features_.expect(state.mean, &state.covariance, 2, count_, nudged_.data());
        for (int i = 0; i < d_; ++i) {
          double from[most_derivatives], to[most_derivatives];
          contract(before, features_.rows(2), stride, estimate_.drift[i], from);
          contract(nudged_.data(), features_.rows(2), stride, estimate_.drift[i], to);
          for (int a = 0, row = 1 + D_; a < D_; ++a)
            for (int b = a; b < D_; ++b, ++row)
              added[i] += moments(a, b) / (a == b ? 2 : 1) * (to[row] - from[row]) / nudge;
        }
      }
    }
    return added;
  }

  /// The nodes depend on the curvature that they give, so a large change calls for another pass.
  void settle(int step) {
    for (int pass = 0; pass < curvature_passes; ++pass) {
      const Gaussian before = model_->curvature[step];
      steps_[step] = linearise(step);
      const Gaussian& after = model_->curvature[step] = steps_[step].curvature;
      double change = (after.covariance - before.covariance).cwiseAbs().maxCoeff();
      for (int a = 0; a < D_; ++a)
        change = std::max(change, std::abs(after.mean[a] - before.mean[a]));
      if (!(change > settled_curvature)) break;
    }
  }

  Linearisation linearise(int step) {
    Linearisation line;
    // Means over the two nodes, and rates of change between them.
    Small flow = Small::Zero(D_, D_), flow_change = flow, spreading = flow;
    Point acceleration{};
    for (int i = 0; i < d_; ++i) line.hessians[i] = flow;
    line.noise_slope = Small::Zero(d_, D_);
    for (const double time : {-offset_, offset_}) {
      const Gaussian& state = line.nodes[time > 0] = node(step, time);
      double* values = &values_[(time > 0) * values_.size() / 2];
      features_.expect(state.mean, &state.covariance, 2, count_, values);
      const double rate = 1 / (2 * time);
      Small slope = Small::Zero(D_, D_);
      for (int i = 0; i < d_; ++i) {
        double drift[most_derivatives], noise[most_coordinates];
        contract(values + features_.stride(), D_, features_.stride(), estimate_.log_variance[i],
                 noise);
        contract(values, features_.rows(2), features_.stride(), estimate_.drift[i], drift);
        acceleration[driven_ + i] += rate * drift[0];
        for (int a = 0, next = 1 + D_; a < D_; ++a) {
          slope(driven_ + i, a) = drift[1 + a], line.noise_slope(i, a) += noise[a] / 2;
          for (int b = a; b < D_; ++b)
            line.hessians[i](b, a) = line.hessians[i](a, b) += drift[next++] / 2;
        }
        if (driven_ == 0) continue;
        slope(i, driven_ + i) = states_.coupling(i);
        acceleration[i] += rate * states_.coupling(i) * state.mean[driven_ + i];
      }
      flow += slope / 2, flow_change += rate * slope;
      spreading += rate * product(slope, state.covariance);
    }
    line.coarseness = spectral_radius(flow.topLeftCorner(driven_ + d_, driven_ + d_));
    const double excess = line.coarseness * line.coarseness / (expansion_limit * expansion_limit);
    const double damping = 1 / (1 + excess * excess);
    const double bound = bounding(flow.block(driven_, 0, d_, driven_ + d_).norm(), steepest_slope);
    flow *= bound, line.coarseness *= bound,
        flow_change *= bounding(flow_change.norm(), steepest_slope);
    line.flow = flow, line.slope = flow.middleRows(driven_, d_);

    // k is (1/4 - s²) / 2. A state that is a mean over a step adds to it: 1/24 for a velocity, and
    // 1/8 for a position, which is the mean of the step's two ends.
    line.curvature.covariance = damping / (12 * layout_.order) * doubled(spreading);
    Small turning = flow_change;
    for (int a = 0; a < D_; ++a) {
      const double k = damping * (a < driven_ ? 1. / 6 : 1. / 12);
      line.curvature.mean[a] = k * acceleration[a];
      flow.row(a) *= k, turning.row(a) *= k;
    }
    // However wild the last estimate, the nodes stay near the path between the two ends.
    const double spread = (block(step, step) + block(step + 1, step + 1)).trace() / 2;
    double move = spread, shift = 0;
    for (int a = 0; a < D_; ++a) {
      move += std::pow(states_.mean(cell_, step + 1)[a] - states_.mean(cell_, step)[a], 2);
      shift += line.curvature.mean[a] * line.curvature.mean[a];
    }
    const double shrinkage = bounding(std::sqrt(shift), most_curvature * std::sqrt(move));
    for (double& each : line.curvature.mean) each *= shrinkage;
    line.curvature.covariance *=
        bounding(line.curvature.covariance.norm(), most_curvature * spread);

    Small change = product(line.slope, flow);
    change -= damping * offset_ * offset_ * flow_change.middleRows(driven_, d_);
    for (int i = 0; i < d_; ++i) change(i, driven_ + i) += 1;
    const Small level = (product(line.slope, turning) - line.slope) / 2;
    line.ends = {level - change, level + change};
    return line;
  }

  /// The variance of a step of w.
  double scatter(int step, int variable) const {
    const int w = driven_ + variable;
    const double early = block(step, step)(w, w), late = block(step + 1, step + 1)(w, w);
    return std::max(early + late - 2 * block(step, step + 1)(w, w), 0.);
  }

  /// The covariance of the mean states of two steps.
  Small between(int first, int second) const {
    return (block(first, second) + block(first + 1, second) + block(first, second + 1) +
            block(first + 1, second + 1)) /
           4;
  }

  /// What the bend of the drift in the step `last` adds to the covariance of the two residuals.
  /// `links[k]` is the covariance of the first residual with the state k.
  Small nonlinear_part(int first, int last, const std::array<Small, 5>& links) const {
    const Linearisation& end = steps_[last];
    // part(i, m) is the mean of H_m(x, x) / 2 times the first residual's i, so half of H_m ·
    // moments[i].
    std::array<Small, most_coordinates> moments;
    const Small across = between(first, last);
    for (int i = 0; i < d_; ++i)
      moments[i] = product(across.transpose(), product(steps_[first].hessians[i], across));
    Small carried = Small::Identity(D_, D_);
    for (int step = last; step >= first; --step) {
      const Linearisation& line = steps_[step];
      if (step < last)
        carried = product(carried, propagator((line.flow + steps_[step + 1].flow) / 2));
      const Small link = (links[step] + links[step + 1]) / 2, onward = between(step, last);
      const Small kicked = carried.middleCols(driven_, d_);
      const double weight = step == last && first < last ? 1 : 2;
      for (int i = 0; i < d_; ++i) {
        // Row j of `sources` is the third moment of the residual, a kick to w_j, and the last
        // state.
        Small bends = Small::Zero(d_, D_);
        for (int j = 0; j < d_; ++j)
          for (int a = 0; a < D_; ++a)
            for (int b = 0; b < D_; ++b) bends(j, a) += link(i, b) * line.hessians[j](b, a);
        const Small sources = product(bends, onward);
        moments[i] += weight * product(kicked, sources);
      }
    }
    Small part(d_, d_);
    for (int i = 0; i < d_; ++i)
      for (int m = 0; m < d_; ++m) part(i, m) = end.hessians[m].cwiseProduct(moments[i]).sum() / 2;
    return part;
  }

  Covariance covariance(int first, int last) const {
    const auto &left = steps_[first].ends, &right = steps_[last].ends;
    std::array<Small, 5> links;
    for (int k = first; k <= last + 1; ++k)
      links[k] = product(left[0], block(first, k)) + product(left[1], block(first + 1, k));
    const Small linear =
        product(links[last], right[0].transpose()) + product(links[last + 1], right[1].transpose());
    Small part = nonlinear_part(first, last, links);
    // The expansion fails where it would take out as much as there is, and is then damped.
    Covariance found;
    double size = 0;
    for (int i = 0; i < d_; ++i) {
      found.doubt[i] = std::abs(part(i, i));
      if (const double own = scatter(first, i); own > 0)
        size = std::max(size, found.doubt[i] / own);
    }
    part /= 1 + size;
    for (int i = 0; i < d_; ++i)
      found.doubt[i] = std::abs(part(i, i)) * (closure_doubt + std::min(size, 1.));
    const double count = states_.count(cell_);
    found.value = count / (count - 1) / 2 * doubled(linear - part);
    return found;
  }

  const States& states_;
  const Features& features_;
  const Estimate& estimate_;
  const Layout& layout_;
  const int d_, D_, driven_;
  const Index count_;
  const double offset_;  ///< s
  std::vector<double> values_, nudged_;
  std::array<Linearisation, 4> steps_;
  Index cell_ = 0;
  CellModel* model_ = nullptr;
};

}  // namespace

Equations write_equations(const States& states, const Features& features, Index feature_count,
                          const Estimate& estimate, int delay, bool thorough,
                          std::span<CellModel> models, const Execution& execution) {
  Equations equations{std::vector<CellEquation>(states.size()),
                      RowMatrix(states.size(), feature_count),
                      RowMatrix::Zero(states.layout().variables, feature_count)};
  std::vector<RowMatrix> parts((states.size() - 1) / cells_per_task + 1, equations.ito);
  parallel_ranges(
      states.size(), cells_per_task, execution, [&](std::size_t first, std::size_t last) {
        Writer writer(states, features, feature_count, estimate);
        for (std::size_t c = first; c < last; ++c)
          equations.cells[c] = writer.write(c, delay, thorough, models[c], &equations.design(c, 0),
                                            parts[first / cells_per_task]);
      });
  for (const RowMatrix& part : parts) equations.ito += part;
  return equations;
}

}  // namespace driftgp::detail::field
