#include "scalar/search.hpp"

#include <algorithm>

#include "input/validation.hpp"
#include "scalar/walls.hpp"

namespace driftgp::detail {
namespace {

/// A mesh is refined once a curve has this many effective parameters for each knot.
constexpr double crowded_share = 0.62;

/// The log evidence by which an open end must beat a wall that the samples suggest.
constexpr double wall_margin = 8;

/// Knots enough for the detail that this much data can show, and for any length scale given.
int first_resolution(const Problem& problem) {
  const Readings& readings = problem.data.readings;
  const double count = readings.count * problem.data.stride / readings.lag;
  double resolution = count < 2e4   ? 28
                      : count < 5e4 ? 32
                      : count < 2e6 ? 44
                      : count < 1e8 ? 56
                                    : 72;
  for (const auto& kernel : {problem.options.kernel, problem.options.diffusion_kernel})
    if (kernel && kernel->lengthscale) resolution = std::max(resolution, 5 / *kernel->lengthscale);
  return static_cast<int>(std::min<double>(resolution, finest_resolution));
}

bool is_crowded(const Attempt& attempt) {
  return attempt.solution.freedom > crowded_share * attempt.mesh.knot_count();
}

bool is_sound(const Solution& solution) {
  return solution.converged && solution.misfit < 2 && solution.log_b_error < tolerable_b_error;
}

/// Solves one problem on several meshes, and counts the iterations.
struct Search {
  Attempt attempt(const Frame& frame, int resolution) {
    Mesh mesh(frame, problem.data.readings, resolution);
    Solution solution = solve(problem, mesh, balanced, execution);
    iterations += solution.iterations;
    return {std::move(mesh), std::move(solution)};
  }

  /// Samples also crowd where b falls to zero or the drift is steep. The evidence tells those
  /// from a wall. Returns the walls that the samples suggest.
  Frame try_walls(Attempt& open) {
    Frame frame = open.mesh.frame;
    const Domain& domain = open.mesh.domain;
    if (domain.period > 0) return frame;
    if (!domain.low_wall) frame.low_wall = find_wall(problem.data, problem.noise.white, false);
    if (!domain.high_wall) frame.high_wall = find_wall(problem.data, problem.noise.white, true);
    if (!frame.low_wall && !frame.high_wall) return frame;
    Attempt walled = attempt(frame, open.mesh.resolution);
    const Solution &with = walled.solution, &without = open.solution;
    const bool simpler = with.misfit == 1 && with.freedom < without.freedom;
    const bool better = !without.converged || simpler || with.merit > without.merit - wall_margin;
    if (walled.solution.converged && better) open = std::move(walled);
    return frame;
  }

  /// A finer mesh is kept if the last was crowded with detail, or if it explains much more.
  void refine(Attempt& best) {
    for (int resolution = best.mesh.resolution;
         resolution < finest_resolution &&
         resolution * problem.data.readings.instrument.quantum < 0.5 &&
         (is_crowded(best) || (best.solution.misfit > 1 && finer_mesh_may_help(problem)));) {
      resolution = std::min(resolution * 7 / 4, finest_resolution);
      Attempt finer = attempt(best.mesh.frame, resolution);
      if (!finer.solution.converged || finer.solution.misfit > 2 * best.solution.misfit) return;
      if (is_crowded(best) || finer.solution.misfit - 1 < (best.solution.misfit - 1) / 2)
        best = std::move(finer);
    }
  }

  const Problem& problem;
  const Execution& execution;
  bool balanced;
  int iterations = 0;
};

}  // namespace

bool finer_mesh_may_help(const Problem& problem) {
  return problem.data.dispersion < 10 * problem.data.readings.lag &&
         !problem.neighbours.show_inertia();
}

SearchResult search_meshes(const Problem& problem, const Execution& execution) {
  const bool exact = problem.options.scheme == Scheme::kolmogorov;
  const Scaled& data = problem.data;
  Search search{problem, execution, exact};
  // A b that is constant or known is meant in x itself.
  const Warp warp = diffusion_varies(problem.options) ? choose_warp(data.readings) : Warp{};
  Attempt best = search.attempt({warp}, first_resolution(problem));
  Frame suggested = exact ? search.try_walls(best) : Frame{};
  if (exact && best.solution.converged) search.refine(best);
  if (exact &&
      (problem.neighbours.show_noise() ? !best.solution.converged : !is_sound(best.solution))) {
    // A histogram that no smooth law has, as when b vanishes at an end, leaves the mean increments.
    // Under noise they are the less exact, and only a last resort.
    search.balanced = false;
    Attempt plain = search.attempt({warp}, best.mesh.resolution);
    search.try_walls(plain);
    const Solution &kept = best.solution, &other = plain.solution;
    if (is_sound(other) || (!kept.converged && (other.converged || other.merit > kept.merit)))
      best = std::move(plain);
  }
  return {std::move(best), suggested, search.iterations};
}

}  // namespace driftgp::detail
