#include "summary/forces.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "summary/excerpt.hpp"
#include "summary/probe.hpp"
#include "support/interval.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail {
namespace {

constexpr std::size_t block_length = 1 << 16, blocks_at_once = 16;
constexpr std::int64_t per_move = Forces::bins_per_move;
/// The index of a bin has about this many bits at most, so that a double holds it exactly.
constexpr int index_bits = 40;

/// Widens the bins until they hold the indices [low, high] of the present ones.
void cover(Forces& forces, std::int64_t low, std::int64_t high) {
  const auto size = [&] { return (high | (per_move - 1)) + 1 - (low & -per_move); };
  for (; size() > std::int64_t{Forces::most_bins}; ++forces.exponent) low >>= 1, high >>= 1;
  forces.first = low & -per_move, forces.size = size();
}

/// The index of a bin once the bins are 2^`doublings` times as wide.
std::int64_t coarsened(std::int64_t index, int doublings) {
  return index >> std::min(doublings, 63);
}

/// Adds tables whose bins, of `span` bins of Visits each, are no wider than those of `to`.
void add_tables(auto& tables, const Forces& to, const auto& others, const Forces& from, int span) {
  const double width = std::ldexp(span, to.exponent), its_width = std::ldexp(span, from.exponent);
  for (const auto& [kind, other] : others) {
    auto& table = tables[kind];
    table.resize(to.size / span);
    for (std::int64_t index = from.first / span; const auto& bin : other) {
      const std::int64_t own = coarsened(index, to.exponent - from.exponent);
      table[own - to.first / span].add(bin, index * its_width - own * width);
      ++index;
    }
  }
}

/// The samples of one block with their neighbours. Lengths are in periods, if there is one.
class ForcedBlock {
 public:
  ForcedBlock(const Source& source, std::size_t first, std::size_t last)
      : source_(source),
        offset_(first - std::min(first, reach(source.sampling))),
        size_(std::min(source.recording.x.size, last + reach(source.sampling)) - offset_),
        first_(first - offset_),
        last_(last - offset_),
        periodic_(source.sampling.period.has_value()),
        path_(size_),
        force_(size_),
        since_gap_(size_) {
    read();
  }

  Forces pool() {
    if (range_.low > range_.high) return {};
    forces_.exponent = std::ilogb(std::max({-range_.low, range_.high, least_spread})) - index_bits;
    const auto index = [&](double x) {
      return static_cast<std::int64_t>(std::floor(std::ldexp(x, -forces_.exponent)));
    };
    cover(forces_, index(range_.low), index(range_.high));
    add_visits();
    const std::size_t lag = pooled_lag(source_.sampling);
    const bool climbs = !source_.sampling.lag && source_.recording.dt;
    for (std::size_t rung = 0; rung <= (climbs ? rung_count : 1); ++rung) add_moves(lag << rung);
    return std::move(forces_);
  }

 private:
  void read() {
    const Recording& recording = source_.recording;
    const double unit = source_.sampling.period.value_or(1);
    const double* x =
        read_values(recording.x, offset_, size_, source_.sampling.missing, path_.data());
    const double* force = read_force(recording, offset_, size_, force_.data());
    for (std::size_t k = 0, run = 0; k < size_; ++k) {
      if (std::isinf(x[k])) refuse_infinite(offset_ + k);
      since_gap_[k] = run = std::isnan(x[k]) ? 0 : run + 1;
      const double value = std::clamp(x[k], -largest_value, largest_value);
      force_[k] = force[k] * unit, path_[k] = periodic_ ? value / unit : value;
      if (periodic_ && run > 1) path_[k] -= std::nearbyint(path_[k] - path_[k - 1]);
      if (run > 0) range_ = hull(range_, {path_[k], path_[k]});
    }
    if (periodic_ && range_.low <= range_.high) range_ = {0, std::nextafter(1.0, 0.0)};
  }

  /// Finds the bin of x among those of `span` bins of Visits, and its distance from the edge.
  auto locator(int span) const {
    const double width = std::ldexp(span, forces_.exponent), low = forces_.first / span * width;
    return [=, scale = 1 / width, last = forces_.size / span - 1, periodic = periodic_](double x) {
      const double above = periodic ? x - std::floor(x) : x - low;
      const std::size_t bin = std::min<std::int64_t>(above * scale, last);
      return std::pair{bin, above - static_cast<std::int64_t>(bin) * width};
    };
  }

  /// Calls `add(table, from, to, duration)` for each increment over `lag` samples.
  void for_each_increment(std::size_t lag, auto table_of, auto add) const {
    const Recording& recording = source_.recording;
    const std::size_t stride = std::max<std::size_t>(lag / 2, 1), ahead = lag - lag / 2;
    decltype(table_of(0)) table = nullptr;
    double shortest = 0;
    for (std::size_t k = first_ + (stride - (source_.index + offset_ + first_) % stride) % stride;
         k < last_ && k + ahead < size_; k += stride) {
      const std::size_t to = k + ahead, from = to - lag;
      if (since_gap_[to] <= lag) continue;
      const double duration = recording.dt
                                  ? *recording.dt * lag
                                  : recording.t[offset_ + to] - recording.t[offset_ + from];
      if (!(duration >= shortest && duration < 2 * shortest)) {
        const int octave = std::ilogb(duration / lag);
        table = table_of(octave), shortest = std::ldexp(lag, octave);
      }
      add(table, from, to, duration);
    }
  }

  void add_visits() {
    const auto table_of = [&](int octave) {
      return forces_.visits.try_emplace(octave, forces_.size).first->second.data();
    };
    const auto visit = [&, locate = locator(1)](Visits* table, std::size_t k, double time,
                                                double net, double travel) {
      const auto [bin, d] = locate(path_[k]);
      const double f = force_[k];
      table[bin].add({time, time * d, time * d * d, time * f, time * f * d, time * f * f, net,
                      net * d, travel},
                     0);
    };
    for_each_increment(1, table_of, [&](Visits* table, auto from, auto to, double duration) {
      visit(table, from, duration / 2, -1, path_[to] - path_[from]);
      visit(table, to, duration / 2, 1, 0);
    });
  }

  void add_moves(int lag) {
    const auto table_of = [&](int octave) {
      return forces_.moves.try_emplace({lag, octave}, forces_.size / per_move).first->second.data();
    };
    const auto locate = locator(per_move);
    for_each_increment(lag, table_of, [&](Moves* table, auto from, auto to, double duration) {
      const double y = path_[to] - path_[from], square = y * y;
      const auto [bin, d] = locate(path_[from] + y / 2);
      table[bin].add({1, duration, duration * duration, d, y, square, square * square,
                      y * (force_[from] + force_[to]) / 2, y * (force_[from] - force_[to])},
                     0);
    });
  }

  const Source& source_;
  const std::size_t offset_, size_, first_, last_;
  const bool periodic_;
  std::vector<double> path_, force_;
  std::vector<std::uint32_t> since_gap_;  ///< The samples in a row that end with this one.
  Interval range_ = nowhere;
  Forces forces_;
};

}  // namespace

void Visits::add(const Visits& other, double shift, double weight) {
  const Visits& o = other;
  time += weight * o.time, d += weight * o.d, dd += weight * o.dd;
  f += weight * o.f, fd += weight * o.fd, ff += weight * o.ff;
  net += weight * o.net, net_d += weight * o.net_d, travel += weight * o.travel;
  if (shift == 0) return;
  const double moved = weight * shift;
  d += moved * o.time, dd += moved * (2 * o.d + shift * o.time);
  fd += moved * o.f, net_d += moved * o.net;
}

void Moves::add(const Moves& other, double shift) {
  count += other.count, time += other.time, time_squared += other.time_squared, d += other.d;
  y += other.y, yy += other.yy, yyyy += other.yyyy;
  work += other.work, stiffness += other.stiffness;
  if (shift != 0) d += shift * other.count;
}

std::optional<double> Forces::steady() const {
  Visits sum;
  for (const auto& [octave, table] : visits)
    for (const Visits& bin : table) sum.add(bin, 0);
  if (sum.ff == 0) return 0;
  const double mean = sum.f / sum.time;
  return mean * sum.f > (1 - 1e-9) * sum.ff ? std::optional(mean) : std::nullopt;
}

void add_forces(Forces& forces, const Forces& more) {
  if (more.empty()) return;
  if (forces.empty()) return void(forces = more);
  Forces sum{std::max(forces.exponent, more.exponent)};
  const auto ends = [&](const Forces& part) {
    const int doublings = sum.exponent - part.exponent;
    return std::pair{coarsened(part.first, doublings),
                     coarsened(part.first + part.size - 1, doublings)};
  };
  const auto one = ends(forces), other = ends(more);
  cover(sum, std::min(one.first, other.first), std::max(one.second, other.second));
  for (const Forces* part : {&std::as_const(forces), &more}) {
    add_tables(sum.visits, sum, part->visits, *part, 1);
    add_tables(sum.moves, sum, part->moves, *part, per_move);
  }
  forces = std::move(sum);
}

Forces pool_forces(const Source& source, std::size_t first, std::size_t last,
                   const Execution& execution) {
  Forces forces;
  if (source.recording.force.size == 0) return forces;
  for (; first < last; first += blocks_at_once * block_length) {
    const std::size_t size = std::min(last - first, blocks_at_once * block_length);
    std::vector<Forces> parts((size + block_length - 1) / block_length);
    parallel_ranges(size, block_length, stage_of(execution, 1, 1, 1), [&](auto from, auto to) {
      parts[from / block_length] = ForcedBlock(source, first + from, first + to).pool();
    });
    for (const Forces& part : parts) add_forces(forces, part);
  }
  return forces;
}

}  // namespace driftgp::detail
