#include "input/reading.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "support/dispatch.hpp"
#include "support/message.hpp"

namespace driftgp::detail {
namespace {

constexpr double gap = std::numeric_limits<double>::quiet_NaN();
constexpr int longest_lag = 100'000;
// Squares of rates y / Δ, summed over any number of samples, must stay finite.
constexpr double shortest_step = 1e-50, longest_step = 1e50;

bool is_step(double dt) { return dt >= shortest_step && dt <= longest_step; }

template <class T>
void convert(const T* data, std::ptrdiff_t stride, std::ptrdiff_t count, double missing,
             double* out) {
  // A code such as -999.9 was rounded when it was stored as a float.
  if constexpr (std::is_same_v<T, float>) missing = static_cast<float>(missing);
  const auto value = [missing](double sample) { return sample == missing ? gap : sample; };
  if (stride == 1) {
    dispatch([=](auto) { std::transform(data, data + count, out, value); });
  } else {
    for (std::ptrdiff_t i = 0; i < count; ++i) out[i] = value(data[i * stride]);
  }
}

}  // namespace

const double* read_values(const Samples& samples, std::size_t first, std::size_t count,
                          std::optional<double> missing, double* scratch) {
  const auto* doubles = std::get_if<const double*>(&samples.data);
  if (doubles && samples.stride == 1 && !samples.mask && !missing) return *doubles + first;
  std::visit(
      [&](const auto* data) {
        convert(data + static_cast<std::ptrdiff_t>(first) * samples.stride, samples.stride, count,
                missing.value_or(gap), scratch);
      },
      samples.data);
  if (samples.mask) {
    for (std::size_t i = 0; i < count; ++i) scratch[i] = samples.mask[first + i] ? gap : scratch[i];
  }
  return scratch;
}

const double* read_force(const Recording& recording, std::size_t first, std::size_t count,
                         double* scratch) {
  const double* force = scratch;
  if (double one; recording.force.size == 1)
    std::fill_n(scratch, count, *read_values(recording.force, 0, 1, {}, &one));
  else
    force = read_values(recording.force, first, count, {}, scratch);
  const double* vast =
      std::find_if(force, force + count, [](double f) { return std::abs(f) > greatest_spread; });
  if (vast != force + count)
    refuse("the force at sample ", first + (vast - force), " is ", *vast,
           "; give it in kT per unit of x, or set it to NaN to mark a gap");
  return force;
}

KnownForces::KnownForces(const Recording& given) : recording(given) {
  const std::size_t size = given.x.size;
  for_each_stretch(given.force, {}, [&](std::size_t first, std::span<const double> forces) {
    if (std::ranges::none_of(forces, [](double f) { return std::isnan(f); })) return;
    if (given.force.size == 1 && size != 1) refuse("the force is NaN; give it in kT per unit of x");
    if (!mask_) {
      mask_ = std::make_unique<bool[]>(size);
      if (given.x.mask) std::copy_n(given.x.mask, size, mask_.get());
    }
    for (const double force : forces) mask_[first++] |= std::isnan(force);
  });
  if (mask_) recording.x.mask = mask_.get();
}

void refuse_infinite(std::size_t position) {
  refuse("x[", position, "] is infinite; set it to NaN to mark a gap");
}

void check_step(double dt) {
  if (!(dt > 0) || std::isinf(dt)) refuse("dt must be positive and finite, not ", dt);
  if (!is_step(dt))
    refuse("dt must lie between ", shortest_step, " and ", longest_step, ", not ", dt,
           "; choose another time unit");
}

void check_sampling(const Sampling& sampling) {
  if (const auto lag = sampling.lag; lag && (*lag < 1 || *lag > longest_lag))
    refuse("lag must lie between 1 and ", longest_lag, ", not ", *lag);
  if (const auto period = sampling.period;
      period && !(*period >= least_spread && *period <= greatest_spread))
    refuse("period must be positive and lie between ", least_spread, " and ", greatest_spread,
           ", not ", *period);
}

void check_clock(const Recording& recording) {
  if (const std::size_t count = recording.force.size; count > 1 && count != recording.x.size)
    refuse("force has ", count, " values but x has ", recording.x.size,
           " samples; give one value, or one for each sample");
  const auto t = recording.t;
  if (recording.dt) {
    if (!t.empty()) refuse("give either the step dt or the times t, not both");
    return check_step(*recording.dt);
  }
  if (t.empty() && recording.x.size > 0) refuse("the step is missing: give dt, or the times t");
  if (t.size() != recording.x.size)
    refuse("t has ", t.size(), " times but x has ", recording.x.size, " samples");
  // Counted in lanes, and looked for only if there is one.
  const std::size_t faults = dispatch([t](auto) {
    std::size_t count = 0;
    for (std::size_t i = 1; i < t.size(); ++i) {
      const double step = t[i] - t[i - 1];
      count += !((step >= shortest_step) & (step <= longest_step));
    }
    return count;
  });
  if (faults == 0 && t.size() > 1) return;
  for (std::size_t i = 0; i < t.size(); ++i) {
    if (i > 0 && is_step(t[i] - t[i - 1])) continue;
    if (!std::isfinite(t[i])) refuse("t[", i, "] is ", t[i], "; every time must be finite");
    if (i == 0) continue;
    if (t[i] <= t[i - 1])
      refuse("times must increase, but t[", i, "] = ", t[i], " follows ", t[i - 1],
             "; sort the samples by time and remove repeats");
    check_step(t[i] - t[i - 1]);
  }
}

}  // namespace driftgp::detail
