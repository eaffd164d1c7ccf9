#include "summary/table.hpp"

#include "summary/batch.hpp"

namespace driftgp::detail {

[[gnu::noinline]] void Table::add_clean(const double* x, const double* path, std::size_t count,
                                        std::ptrdiff_t spacing, std::ptrdiff_t lag,
                                        const Lattice& lattice) {
  for_each_batch(x, count, spacing, lattice,
                 [=, slots = sums.data()](const Batch& batch, std::size_t done, auto every) {
                   const double* along = path + done * every;
                   for (std::ptrdiff_t i = 0, size = batch.size; i < size; ++i, along += every)
                     slots[batch.slots[i]].add(
                         1, Quad{1, batch.offsets[i], along[lag] - *along, *along - along[-lag]});
                 });
}

// Summed from the top down, the running sums of sums give Σ k · (…) and Σ k (k - 1) / 2 · (…) over
// the slots k of a band.
void Table::add_to(Bands& bands, std::size_t first_band, std::size_t last_band) const {
  dispatch([&](auto) {
    const std::size_t per_band = sums.size() / bands_per_period;
    for (std::size_t band = first_band; band < last_band; ++band) {
      Quad first{}, second{}, shifted{}, twice{};
      double timed_count = 0;
      for (std::size_t slot = (band + 1) * per_band; slot-- > band * per_band;) {
        twice += shifted, shifted += first;
        first += sums[slot].first, second += sums[slot].second;
        if (!steps.empty()) timed_count += steps[slot].count();
      }
      bands[band].sums.first += first + Quad{0, shifted[0], 0, 0};
      bands[band].sums.second +=
          second + Quad{2 * (shifted[1] + twice[0]) + shifted[0], shifted[2], 0, 0};
      bands[band].count += steps.empty() ? first[0] : timed_count;
    }
  });
}

void Table::append_cells(const CellMaker& make_cell, std::vector<Cell>& cells) const {
  // Listed first, the slots in use cost no mispredicted branches.
  std::vector<std::uint32_t> used(sums.size() + 1);
  std::size_t count = 0;
  for (std::size_t slot = 0; slot < sums.size(); ++slot)
    used[count] = slot, count += sums[slot].first[0] > 0;
  const std::size_t before = cells.size();
  cells.resize(before + count);
  dispatch([&, to = cells.data() + before](auto) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t slot = used[i];
      Cell& cell = to[i] =
          make_cell(sums[slot], steps.empty() ? sums[slot].first[0] : steps[slot].count(), slot);
      cell.kind = kind, cell.step_class = step_class;
      if (steps.empty()) continue;
      cell.step = steps[slot].squares() / cell.time;
      cell.sq = steps[slot].products() - steps[slot].squares() * cell.q;
    }
  });
}

}  // namespace driftgp::detail
