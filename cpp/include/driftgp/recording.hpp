#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <variant>

namespace driftgp {

/// A view of real samples. It owns nothing and is never written through. NaN is a gap.
struct Samples {
  using Pointer = std::variant<const double*, const float*, const std::int8_t*, const std::int16_t*,
                               const std::int32_t*, const std::int64_t*, const std::uint8_t*,
                               const std::uint16_t*, const std::uint32_t*, const std::uint64_t*>;

  Samples() = default;
  Samples(Pointer first, std::size_t count, std::ptrdiff_t spacing = 1)
      : data(first), size(count), stride(spacing) {}
  template <std::ranges::contiguous_range Range>
  Samples(const Range& values) : Samples(std::ranges::data(values), std::ranges::size(values)) {}

  Pointer data{};
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;   ///< In elements; may be negative.
  const bool* mask = nullptr;  ///< If set, `size` contiguous flags; true marks a gap.
};

/// Samples and their clock: either a step `dt`, or strictly increasing times `t`.
struct Recording {
  Samples x{};
  std::optional<double> dt{};
  std::span<const double> t{};
  /// A known applied force in kT per unit of x, which adds ½b² · force to the drift: one value, or
  /// one for each sample. Empty if there is none.
  Samples force{};
};

/// How samples become increments. No increment crosses a gap or joins two recordings.
struct Sampling {
  /// Increments span this many samples. All overlapping ones are used, at weight 1 / lag.
  /// Unset: chosen from the data, and 1 under the paper's schemes.
  std::optional<int> lag{};
  /// A value that marks a gap, as NaN does.
  std::optional<double> missing{};
  /// x is an angle or a phase, taken modulo this. Each step goes the shortest way round.
  std::optional<double> period{};
};

/// A closed range of x.
struct Interval {
  double low = 0;
  double high = 0;
};

}  // namespace driftgp
