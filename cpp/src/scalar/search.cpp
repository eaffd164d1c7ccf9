#include "scalar/search.hpp"

#include <algorithm>

#include "input/validation.hpp"
#include "scalar/walls.hpp"

namespace driftgp::detail {
namespace {

/// The log evidence by which an open end must beat a wall that the samples suggest.
constexpr double wall_margin = 2;

bool fixes_a_value(const std::optional<Matern>& kernel) {
  return kernel && (kernel->lengthscale || kernel->sigma);
}

/// Knots enough for the detail that this much data can show, and for any length scale given.
int first_resolution(const Problem& problem) {
  const double count = problem.data.count / problem.data.lag;
  double resolution = count < 5e4 ? 28 : count < 2e6 ? 40 : count < 1e8 ? 52 : 72;
  for (const auto& kernel : {problem.options.kernel, problem.options.diffusion_kernel})
    if (kernel && kernel->lengthscale) resolution = std::max(resolution, 5 / *kernel->lengthscale);
  return static_cast<int>(std::min<double>(resolution, finest_resolution));
}

Frame first_frame(const Problem& problem) {
  const Options& options = problem.options;
  Frame frame;
  // Values that the user gave, and a constant b, are meant in x itself.
  if (diffusion_varies(options) && !fixes_a_value(options.kernel) &&
      !fixes_a_value(options.diffusion_kernel))
    frame.warp = choose_warp(problem.data, problem.pilot);
  if (problem.data.on_floor > 0) frame.low_wall = 0;
  if (problem.data.on_ceiling > 0) frame.high_wall = 1;
  return frame;
}

bool is_crowded(const Attempt& attempt) {
  return attempt.solution.freedom > 0.55 * attempt.mesh.knot_count();
}

/// Solves one problem on several meshes, and counts the iterations.
struct Search {
  Attempt attempt(const Frame& frame, int resolution) {
    Mesh mesh(frame, problem.data, problem.pilot, resolution);
    Solution solution = solve(problem, mesh, execution);
    iterations += solution.iterations;
    return {resolution, std::move(mesh), std::move(solution)};
  }

  /// Samples also crowd where b falls to zero or the drift is steep. The evidence tells those
  /// from a wall. Returns the walls that the samples suggest.
  Frame try_walls(Attempt& open) {
    const double noise = open.solution.noise;
    Frame frame = open.mesh.frame;
    if (!frame.low_wall) frame.low_wall = find_wall(problem.data, problem.pilot, noise, false);
    if (!frame.high_wall) frame.high_wall = find_wall(problem.data, problem.pilot, noise, true);
    if (frame.low_wall == open.mesh.frame.low_wall && frame.high_wall == open.mesh.frame.high_wall)
      return frame;
    Attempt walled = attempt(frame, open.resolution);
    const bool better = !open.solution.converged ||
                        walled.solution.log_likelihood > open.solution.log_likelihood - wall_margin;
    if (walled.solution.converged && better) open = std::move(walled);
    return frame;
  }

  /// A finer mesh is kept if the last was crowded with detail, or if it explains much more.
  void refine(Attempt& best) {
    for (int resolution = best.resolution;
         resolution < finest_resolution &&
         (is_crowded(best) || (best.solution.misfit > 1 && finer_mesh_may_help(problem)));) {
      resolution = std::min(resolution * 7 / 4, finest_resolution);
      Attempt finer = attempt(best.mesh.frame, resolution);
      if (!finer.solution.converged) return;
      if (is_crowded(best) || finer.solution.misfit - 1 < (best.solution.misfit - 1) / 2)
        best = std::move(finer);
    }
  }

  Problem problem;
  const Execution& execution;
  int iterations = 0;
};

}  // namespace

bool finer_mesh_may_help(const Problem& problem) {
  return problem.pilot.dispersion < 10 * problem.data.lag && !problem.links.show_inertia();
}

Found search_meshes(const Problem& problem, const Execution& execution) {
  const bool exact = problem.options.scheme == Scheme::kolmogorov;
  Search search{problem, execution};
  Attempt best = search.attempt(first_frame(problem), first_resolution(problem));
  const Frame suggested = exact ? search.try_walls(best) : Frame{};
  if (exact && best.solution.converged) search.refine(best);
  const bool solved = best.solution.converged;
  const double misfit = problem.pilot.roughness * best.solution.misfit;
  const double variance_ratio = best.solution.variance_ratio;
  if (!solved) {
    search.problem.options.scheme = Scheme::euler;
    search.problem.noise = search.problem.noise_error = 0;
    best = search.attempt({best.mesh.frame.warp}, best.resolution);
  }
  // Where the model fails, the means are trusted no further than the variances are.
  const double inflation = std::max(best.solution.misfit,
                                    solved ? 1 : problem.pilot.dispersion / (2 * problem.data.lag));
  if (inflation > 1) {
    search.problem.inflation *= inflation;
    best = search.attempt(best.mesh.frame, best.resolution);
  }
  return {std::move(best), suggested, solved, misfit, variance_ratio, search.iterations};
}

}  // namespace driftgp::detail
