// Finds the frame and the mesh on which a problem is best solved.
#pragma once

#include "scalar/solver.hpp"

namespace driftgp::detail {

constexpr int finest_resolution = 128;

struct Attempt {
  Mesh mesh;
  Solution solution;
};

struct SearchResult {
  Attempt best;
  Frame suggested;  ///< With the walls that the samples suggest, kept or not.
  int iterations;   ///< On all the meshes.
};

/// False for the misfit of bursts or of inertia.
bool finer_mesh_may_help(const Problem& problem);

SearchResult search_meshes(const Problem& problem, const Execution& execution);

}  // namespace driftgp::detail
