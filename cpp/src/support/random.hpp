// Random numbers that are fast and the same with every standard library.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace driftgp::detail {

/// Right edges and heights of 256 layers of equal area under exp(-x² / 2), widest first.
struct Ziggurat {
  static constexpr int layers = 256;
  std::array<double, layers + 1> edge, height;
};
const Ziggurat& ziggurat();

/// What random numbers are drawn for. Each use has its own sequence under one seed.
enum class Stream : std::uint64_t {
  both_curves,
  drift,
  diffusion,
  path,
  twin,
  picks,
  bends,
  many_paths,
  hard_substeps,
  starts
};

/// xoshiro256++ (Blackman and Vigna, 2021), with normal values by the ziggurat method (Marsaglia
/// and Tsang, 2000). Different seeds, streams or indices give independent sequences.
class Random {
 public:
  Random(std::uint64_t seed, Stream stream, std::uint64_t index = 0);

  std::uint64_t bits() {
    auto& [a, b, c, d] = state_;
    const std::uint64_t result = std::rotl(a + d, 23) + a, shifted = b << 17;
    c ^= a, d ^= b, b ^= c, a ^= d, c ^= shifted, d = std::rotl(d, 45);
    return result;
  }

  /// In (0, 1].
  double uniform() { return static_cast<std::int64_t>((bits() >> 11) + 1) * 0x1p-53; }

  double normal() {
    for (;;) {
      const std::uint64_t word = bits(), layer = word % Ziggurat::layers;
      const double x = (static_cast<std::int64_t>(word) >> 11) * 0x1p-52 * table_->edge[layer];
      if (std::abs(x) < table_->edge[layer + 1]) [[likely]]
        return x;
      if (layer == 0) return std::copysign(tail(), x);
      const double floor = table_->height[layer], ceiling = table_->height[layer + 1];
      if (floor + uniform() * (ceiling - floor) < std::exp(-x * x / 2)) return x;
    }
  }

 private:
  double tail() {
    for (const double start = table_->edge[1];;) {
      const double excess = -std::log(uniform()) / start;
      if (-2 * std::log(uniform()) > excess * excess) return start + excess;
    }
  }

  std::array<std::uint64_t, 4> state_;
  const Ziggurat* table_ = &ziggurat();
};

/// Calls `visit(i)` for `count` ≤ `size` indices, one from each equal part of [0, size). They are
/// the same in every call, but jittered so as to keep in step with no period of a signal.
template <class Visit>
void for_spread_indices(std::size_t count, std::size_t size, Visit visit) {
  Random random(0, Stream::picks);
  for (std::size_t part = 0; part < count; ++part) {
    const std::size_t first = part * size / count, last = (part + 1) * size / count;
    visit(first + random.bits() % (last - first));
  }
}

}  // namespace driftgp::detail
