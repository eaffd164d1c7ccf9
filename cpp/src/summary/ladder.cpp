#include "summary/ladder.hpp"

#include <cmath>

#include "support/dispatch.hpp"

namespace driftgp::detail {
namespace {

/// Only b is read from a rung, and it needs little resolution.
constexpr std::size_t rung_slots = 192;
/// Up to this index every increment is taken. By then b is known to 0.2% at a lag of 2.
constexpr std::uint64_t all_taken = 1 << 18;
/// From there on no rung takes more increments than the one of this lag, which makes the whole
/// ladder a seventeenth of the work of lag 1. The shorter rungs take whole segments and skip
/// others.
constexpr std::uint64_t densest_lag = 128, segment = 1024;
/// Where fewer steps than this equal the one before, the clock is irregular and has no ladder.
constexpr double chance_share = 1. / 16;

/// The first index from `index` on in a segment that the rung takes.
std::uint64_t next_taken(std::uint64_t index, std::uint64_t lag) {
  if (index < all_taken || lag >= densest_lag) return index;
  const std::uint64_t cycle = segment * densest_lag / lag, phase = index & (cycle - 1);
  return phase < segment ? index : index - phase + cycle;
}

}  // namespace

Ladder::Ladder(Lattice lattice, std::optional<double> dt) : range_(lattice.range) {
  lattice.scale *= (rung_slots - 1.0) / (lattice.slots - 1);
  lattice.slots = rung_slots;
  rungs_.reserve(rung_count);
  for (std::size_t rung = 0; rung < rung_count; ++rung)
    rungs_.emplace_back(lattice, rung_lag(rung), dt, coarse);
}

void Ladder::add(const Excerpt& excerpt, std::uint64_t index, bool clean) {
  const double *x = excerpt.x, *t = excerpt.t;
  const std::size_t size = excerpt.size;
  const auto inside = [&](std::size_t from, std::size_t to) {
    return from == to || covers(range_, strict_range(x + from, to - from));
  };
  const auto keeps_step = [t](std::size_t k) {
    return is_same_step(t[k] - t[k - 1], t[k - 1] - t[k - 2]);
  };
  const std::uint64_t origin = index + excerpt.offset;
  if (t) {
    const std::size_t kept = dispatch([=](auto) {
      std::size_t count = 0;
      for (std::size_t k = 2; k < size; ++k) count += keeps_step(k);
      return count;
    });
    if (kept < chance_share * size) return;
    clean &= kept + 2 == size;
  }
  if (clean && !excerpt.has_runs() && inside(0, excerpt.first) && inside(excerpt.last, size))
    return add_stretch(excerpt, origin, 0, size, true);

  dispatch([&](auto) {
    for (std::size_t start = 0, stop; start < excerpt.last;) {
      for (stop = start; stop < size && std::abs(x[stop]) < infinity; ++stop)
        if (t && stop >= start + 2 && !keeps_step(stop)) break;
      add_stretch(excerpt, origin, start, stop, false);
      // Where the step changes, one sample ends a stretch and starts the next.
      start = stop < size && std::abs(x[stop]) < infinity ? stop - 1 : stop + 1;
    }
  });
}

void Ladder::add_stretch(const Excerpt& excerpt, std::uint64_t origin, std::size_t start,
                         std::size_t stop, bool clean) {
  for (std::size_t rung = 0; rung < rung_count && start + rung_lag(rung) < stop; ++rung) {
    const std::size_t lag = rung_lag(rung), last = std::min(stop - lag, excerpt.last);
    std::size_t k = std::max(start, excerpt.first);
    k += -(origin + k) & (lag - 1);
    while ((k = next_taken(origin + k, lag) - origin) < last) {
      if (!clean || k < start + lag) {
        rungs_[rung].add_increment(excerpt, k, k >= start + lag);
        k += lag;
        continue;
      }
      const std::size_t segment_end = k + segment - (origin + k) % segment;
      const std::size_t end = lag < densest_lag ? std::min(last, segment_end) : last;
      const std::size_t count = (end - k + lag - 1) / lag;
      rungs_[rung].add_clean(excerpt, k, count, lag);
      k += count * lag;
    }
  }
}

std::vector<std::vector<Cell>> Ladder::finish() {
  std::vector<std::vector<Cell>> cells;
  for (Tally& rung : rungs_) cells.push_back(rung.finish());
  return cells;
}

}  // namespace driftgp::detail
