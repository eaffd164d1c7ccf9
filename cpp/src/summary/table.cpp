#include "summary/table.hpp"

#include <algorithm>
#include <cstdint>

#include "support/dispatch.hpp"

namespace driftgp::detail {
namespace {

Cell make_cell(const Sums& sums, double count, std::size_t first_slot, const Lattice& lattice,
               double time_unit) {
  const double weight = sums.first[0], slot_width = lattice.scale > 0 ? 1 / lattice.scale : 0;
  const Quad mean = sums.first / weight;
  const double d = mean[1], q = mean[2], p = mean[3];
  Quad about = sums.second - weight * Quad{d, d, q, q} * Quad{d, q, q, p};
  // What is left of tied values is rounding.
  if (about[0] < 1e-10 * sums.second[0]) about[0] = about[1] = 0;
  return {.count = count,
          .time = weight * time_unit,
          .x = lattice.range.low + (first_slot + d) * slot_width,
          .q = q / time_unit,
          .p = p,
          .xx = about[0] * slot_width * slot_width * time_unit,
          .xq = about[1] * slot_width,
          .qq = std::max(about[2], 0.0) / time_unit,
          .qp = about[3],
          .step = weight * time_unit / count};
}

}  // namespace

void Table::add_clean(const double* x, const double* path, std::size_t count,
                      std::ptrdiff_t spacing, std::ptrdiff_t lag, const Lattice& lattice) {
  const auto add_every = [=, slots = sums.data()](auto every) {
    constexpr std::size_t batch = 128;
    std::int32_t slot[batch];
    double offset[batch];
    for (std::size_t done = 0; done < count; done += batch) {
      const double *at = x + done * every, *along = path + done * every;
      const std::ptrdiff_t size = std::min(batch, count - done);
      for (std::ptrdiff_t i = 0; i < size; ++i) {
        const double position = lattice.position(at[i * every]);
        slot[i] = static_cast<std::int32_t>(position);
        offset[i] = position - slot[i];
      }
      // The next strip loads while this one is summed.
      for (std::ptrdiff_t i = 0; i < size && every == 1; i += 8)
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) +
                                                         (count + i) * sizeof(double)));
      for (std::ptrdiff_t i = 0; i < size; ++i, along += every)
        slots[slot[i]].add(1, offset[i], along[lag] - *along, *along - along[-lag]);
    }
  };
  dispatch([&](auto) {
    spacing == 1 ? add_every(std::integral_constant<std::ptrdiff_t, 1>{}) : add_every(spacing);
  });
}

void Table::add_to(Bands& bands) const {
  dispatch([&](auto) {
    const std::size_t per_band = sums.size() / bands_per_period;
    for (int band = 0; band < bands_per_period; ++band) {
      Quad first{}, second{}, shifted{};
      double shifted_twice = 0, count = 0, shift = 0;
      for (std::size_t slot = band * per_band; slot < (band + 1) * per_band; ++slot, ++shift) {
        first += sums[slot].first;
        second += sums[slot].second;
        shifted += shift * sums[slot].first;
        shifted_twice += shift * shift * sums[slot].first[0];
        if (!steps.empty()) count += steps[slot].count;
      }
      bands.sums[band].first += first + Quad{0, shifted[0], 0, 0};
      bands.sums[band].second += second + Quad{2 * shifted[1] + shifted_twice, shifted[2], 0, 0};
      bands.counts[band] += steps.empty() ? first[0] : count;
    }
  });
}

void Table::append_cells(const Lattice& lattice, double time_unit, std::vector<Cell>& cells) const {
  for (std::size_t slot = 0; slot < sums.size(); ++slot) {
    const double count = steps.empty() ? sums[slot].first[0] : steps[slot].count;
    if (count == 0) continue;
    Cell& cell = cells.emplace_back(make_cell(sums[slot], count, slot, lattice, time_unit));
    cell.kind = kind;
    cell.step_class = step_class;
    if (steps.empty()) continue;
    cell.step = steps[slot].squares / cell.time;
    cell.sq = steps[slot].products - steps[slot].squares * cell.q;
  }
}

std::vector<Cell> cells_between(const Bands& before, const Bands& now, const Lattice& lattice,
                                double time_unit) {
  std::vector<Cell> cells;
  for (int band = 0; band < bands_per_period; ++band) {
    const Sums gain{now.sums[band].first - before.sums[band].first,
                    now.sums[band].second - before.sums[band].second};
    const double count = now.counts[band] - before.counts[band];
    if (count > 0 && gain.first[0] > 0)
      cells.push_back(
          make_cell(gain, count, band * (lattice.slots / bands_per_period), lattice, time_unit));
  }
  std::ranges::sort(cells, by_position);
  return cells;
}

}  // namespace driftgp::detail
