#include <algorithm>

#include "driftgp/field_answers.hpp"
#include "field/walker.hpp"
#include "input/reading.hpp"
#include "support/message.hpp"
#include "support/parallel.hpp"

namespace driftgp {
namespace detail::field {
namespace {

constexpr std::size_t substeps_per_report = 1 << 12;

/// Evenly over a box with the spread of a cell, which is picked by its count.
Point draw_from_data(const FieldFit& fit, Random& random) {
  const auto& [counts, means, spreads] = fit.occupancy;
  double left = 0;
  for (const double count : counts) left += count;
  left *= random.uniform();
  std::size_t cell = 0;
  while (cell + 1 < counts.size() && (left -= counts[cell]) > 0) ++cell;
  Point point{};
  for (int a = 0, D = fit.sampling.coordinates(); a < D; ++a)
    point[a] =
        means[cell * D + a] + std::sqrt(12.) * (random.uniform() - 0.5) * spreads[cell * D + a];
  return point;
}

void walk(Law law, const FieldPaths& plan, std::size_t path, std::size_t substeps, double* out,
          const Execution& execution) {
  const FieldSampling& sampling = law.fit().sampling;
  const std::size_t d = sampling.variables, size = sampling.order * d, inputs = sampling.inputs;
  const auto with_inputs = [&](Point point, std::size_t sample) {
    if (inputs > 0)
      std::copy_n(&plan.inputs[sample * inputs % plan.inputs.size()], inputs, &point[size]);
    if (sampling.time_input) point[size + inputs] = sample * plan.dt;
    return point;
  };
  Random random(plan.seed, Stream::path, path);
  Point state = with_inputs(draw_from_data(law.fit(), random), 0);
  if (!plan.start.empty())
    std::copy_n(&plan.start[path * size % plan.start.size()], size, state.begin());
  for (std::size_t k = 0; k < plan.samples; ++k) {
    if (k > 0) advance(law, random, plan.dt, substeps, with_inputs(state, k), state);
    std::copy_n(law.wrap(state).begin(), d, out + k * d);
    if (k * substeps % substeps_per_report < substeps)
      report_progress(execution, 1. * k / plan.samples);
  }
}

void check_plan(const FieldSampling& sampling, const FieldPaths& plan, std::size_t room) {
  check_step(plan.dt);
  const std::size_t size = sampling.order * sampling.variables, inputs = sampling.inputs;
  if (static_cast<double>(plan.paths) * plan.samples * sampling.variables != room)
    refuse("the output must have room for paths × samples × variables");
  if (!plan.start.empty() && plan.start.size() != size && plan.start.size() != size * plan.paths)
    refuse("x0 must hold ", size,
           sampling.order == 2 ? " numbers, positions then velocities" : " numbers",
           ", or as many for each path, not ", plan.start.size());
  if (plan.inputs.size() != inputs && plan.inputs.size() != inputs * plan.samples)
    refuse("inputs must hold a value for each of this field's ", inputs,
           " recorded inputs, or as many for each sample, not ", plan.inputs.size());
  for (const auto* values : {&plan.start, &plan.inputs})
    for (const double value : *values)
      if (!std::isfinite(value)) refuse("x0 and inputs must be finite, not ", value);
}

}  // namespace
}  // namespace detail::field

void simulate(const FieldFit& fit, const FieldPaths& plan, std::span<double> out,
              const Execution& execution) {
  using namespace detail::field;
  Law law(fit);
  check_plan(fit.sampling, plan, out.size());
  if (out.empty()) return;
  const std::size_t substeps = count_substeps(law, plan.dt);
  detail::parallel_jobs(
      std::vector<double>(plan.paths, 1), execution, [&](std::size_t path, const Execution& share) {
        walk(law, plan, path, substeps, &out[path * (out.size() / plan.paths)], share);
      });
}

}  // namespace driftgp
