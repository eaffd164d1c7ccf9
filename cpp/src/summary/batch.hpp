// Increments that start in a lattice, made ready in SIMD lanes to be added to their slots.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "summary/table.hpp"
#include "support/dispatch.hpp"

namespace driftgp::detail {

struct Batch {
  static constexpr std::size_t most = 128;

  void set(std::ptrdiff_t i, double q, double p) {
    rows[4 * i] = 1, rows[4 * i + 1] = offsets[i], rows[4 * i + 2] = q, rows[4 * i + 3] = p;
  }
  /// (1, d, q, p)
  const Quad& values(std::ptrdiff_t i) const { return reinterpret_cast<const Quad*>(rows)[i]; }

  alignas(64) double rows[4 * most], offsets[most];
  std::int32_t slots[most];
  std::ptrdiff_t size;
};

/// Places x[0], x[spacing], … in the lattice, and calls `add(batch, done, spacing)` for each batch
/// of them, of which `done` came before.
void for_each_batch(const double* x, std::size_t count, std::ptrdiff_t spacing, Lattice lattice,
                    auto add) {
  const auto add_every = [=](auto every) {
    Batch batch;
    for (std::size_t done = 0; done < count; done += Batch::most) {
      const double* at = x + done * every;
      const std::ptrdiff_t size = batch.size = std::min(Batch::most, count - done);
      for (std::ptrdiff_t i = 0; i < size; ++i) {
        const double position = lattice.position(at[i * every]);
        batch.slots[i] = static_cast<std::int32_t>(position);
        batch.offsets[i] = position - batch.slots[i];
      }
      // The next strip loads while this one is summed.
      for (std::ptrdiff_t i = 0; i < size && every == 1; i += 8)
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) +
                                                         (count + i) * sizeof(double)));
      add(batch, done, every);
    }
  };
  dispatch([&](auto) {
    spacing == 1 ? add_every(std::integral_constant<std::ptrdiff_t, 1>{}) : add_every(spacing);
  });
}

}  // namespace driftgp::detail
