#include "field/pool.hpp"

#include <algorithm>
#include <memory>

#include "field/partition.hpp"
#include "field/tuning.hpp"
#include "support/interval.hpp"
#include "support/lanes.hpp"
#include "support/parallel.hpp"

namespace driftgp::detail::field {
namespace {

constexpr int line = 8;                         // Doubles in a cache line.
constexpr std::size_t run_windows = 512;        // Their keys stay in the first cache.
constexpr std::size_t task_samples = 1 << 16;   // Fewer would not repay a table of their own.
constexpr std::size_t round_samples = 1 << 23;  // A task's work between reports of progress.
constexpr std::size_t most_tasks = 32, table_doubles = 1 << 23;
constexpr int longest_window = 40;  // Seven averages of five columns, in whole lines.

/// The windows of one run that have no gap.
class Windows {
 public:
  Windows(const TrackReader& reader, int lag)
      : reader_(reader),
        layout_(reader.layout()),
        lag_(lag),
        positions_((run_windows + layout_.span) * layout_.columns + longest_window),
        steps_(positions_.size()),
        starts_(run_windows),
        keys_(run_windows) {}

  /// Returns the number of wild values.
  std::uint64_t load(const Run& run) {
    const std::size_t windows = run.last - run.first, rows = windows + layout_.span - 1;
    const std::size_t columns = layout_.columns;
    double* z = positions_.data();
    const auto wild = reader_.read(run.piece, lag_, run.first, rows, z, scratch_, windows);
    const bool has_gaps = std::isnan(strict_range(z, rows * columns).low);
    size_ = 0;
    for (std::size_t row = 0, unbroken = 0; row < rows; ++row) {
      ++unbroken;
      for (std::size_t i = row * columns; has_gaps && i < (row + 1) * columns; ++i)
        if (std::isnan(z[i])) z[i] = 0, unbroken = 0;
      if (unbroken >= static_cast<std::size_t>(layout_.span))
        starts_[size_++] = (row + 1 - layout_.span) * columns;
    }
    for (std::size_t i = columns; i < rows * columns; ++i) steps_[i] = z[i] - z[i - columns];
    for (int column = 0; column < layout_.columns; ++column) {
      const double* position = z + (layout_.order - 1) * columns + column;
      const int axis = layout_.axis_of(column);
      for (std::size_t k = 0; k < size_; ++k) keys_[k][axis] = position[starts_[k]];
      for (std::size_t k = 0; layout_.order == 2 && column < layout_.variables && k < size_; ++k)
        keys_[k][layout_.variables + column] = steps_[starts_[k] + columns + column];
    }
    return wild;
  }

  std::span<const Point> keys() const { return {keys_.data(), size_}; }

  /// Adds each window w to its cell of the table: w, the rows of w wᵀ, and the count.
  void add_to(double* table, int padded, const Partition& partition) {
    int cells[run_windows];
    partition.locate(keys_.data(), size_, cells);
    alignas(64) double is_position[line]{}, centre[line]{};
    for (int column = 0; column < layout_.columns; ++column) {
      const int axis = layout_.axis_of(column);
      is_position[column] = 1, centre[column] = partition.frame().centre[axis];
      // z₀ goes with the key, which `locate` has wrapped.
      for (std::size_t k = 0; layout_.column_periods[column] > 0 && k < size_; ++k)
        positions_[starts_[k] + column] =
            keys_[k][axis] - (layout_.order - 1) * steps_[starts_[k] + layout_.columns + column];
    }
    dispatch([&](auto lanes) {
      if (padded == line) return accumulate<lanes, line>(table, line, cells, is_position, centre);
      accumulate<lanes, 0>(table, padded, cells, is_position, centre);
    });
  }

 private:
  template <int N, int Fixed>
  void accumulate(double* table, int given, const int* cells, const double* is_position,
                  const double* centre) const {
    using L = Lanes<N>;
    const int padded = Fixed ? Fixed : given, length = Fixed ? Fixed : layout_.length;
    const double *steps = steps_.data(), *positions = positions_.data();
    const std::size_t* starts = starts_.data();
    alignas(64) double window[Fixed ? Fixed : longest_window];
    for (std::size_t k = 0, size = size_; k < size; ++k) {
      double* sums = table + static_cast<std::size_t>(cells[k]) * ((padded + 1) * padded + line);
      for (int j = 0; j < padded; j += N) {
        L values = L::load(steps + starts[k] + j);
        if (j < line) {
          const L mask = L::load(is_position + j);
          values = (1 - mask) * values +
                   mask * (L::load(positions + starts[k] + j) - L::load(centre + j));
        }
        values.store(window + j);
        (L::load(sums + j) + values).store(sums + j);
      }
      for (int j = 0; j < padded; j += N) {
        const auto values = L::load(window + j).values;
        double* out = sums + padded + j;
        const int rows = std::min(length, j + N);
#pragma GCC unroll 8
        for (int i = 0; i < rows; ++i)
          L(L::load(out + i * padded).values + window[i] * values).store(out + i * padded);
      }
      sums[(padded + 1) * padded] += 1;
    }
  }

  const TrackReader& reader_;
  const Layout& layout_;
  int lag_;
  std::vector<double> positions_, steps_, scratch_;
  std::vector<std::size_t> starts_;
  std::vector<Point> keys_;
  std::size_t size_ = 0;
};

/// Keys from all over the runs. Where gaps spoil most windows, more are tried.
std::vector<Key> pilot_keys(const TrackReader& reader, int lag, std::span<const Run> runs) {
  Windows windows(reader, lag);
  const std::size_t wanted = pilot_keys_per_cell * most_cells(reader.layout());
  for (std::size_t tries = wanted;; tries *= 4) {
    std::vector<Key> keys;
    for (const Run& run : spread_runs(runs, tries / pilot_run, pilot_run)) {
      windows.load(run);
      for (const Point& point : windows.keys()) keys.push_back({point});
    }
    if (keys.size() >= wanted / 4 || tries >= windows_in(runs)) return keys;
  }
}

/// Sums for each cell, aligned to cache lines.
class Table {
 public:
  Table(std::size_t cells, int padded)
      : stride_((padded + 1) * padded + line), values_(cells * stride_ + line) {}
  double* cell(std::size_t index) {
    const auto address = reinterpret_cast<std::uintptr_t>(values_.data());
    return values_.data() + (-address / sizeof(double)) % line + index * stride_;
  }
  void add(Table& other) {
    double *sums = cell(0), *more = other.cell(0);
    for (std::size_t i = 0; i + line < values_.size(); ++i) sums[i] += more[i];
  }

 private:
  std::size_t stride_;
  std::vector<double> values_;
};

void append_cell(const double* sums, int padded, const Frame& frame, const Layout& layout,
                 std::vector<double>& moments) {
  const double count = sums[(padded + 1) * padded];
  if (count == 0) return;
  moments.push_back(count);
  for (int i = 0; i < layout.length; ++i)
    moments.push_back(sums[i] / count + (i < layout.columns ? frame.centre[layout.axis_of(i)] : 0));
  for (int i = 0; i < layout.length; ++i)
    for (int j = i; j < layout.length; ++j)
      moments.push_back(sums[(i + 1) * padded + j] - sums[i] * (sums[j] / count));
}

}  // namespace

std::size_t most_cells(const Layout& layout) {
  return cell_budget[std::min(layout.coordinates, 3) - 1];
}

FieldCells pool(const TrackReader& reader, int lag, const Execution& execution) {
  const Layout& layout = reader.layout();
  const std::size_t longest = std::clamp<std::size_t>(task_samples / lag, 1, run_windows);
  const std::vector<Run> runs = runs_of(reader.pieces(), lag, layout.span, longest);
  FieldCells cells{.lag = lag};
  std::vector<Key> keys = pilot_keys(reader, lag, runs);
  if (keys.empty()) return cells;
  const std::size_t windows = windows_in(runs), samples = windows * lag;
  const Partition partition(std::move(keys), layout, most_cells(layout), fewest_keys_to_cut);

  const int padded = (layout.length + line - 1) / line * line;
  const std::size_t affordable = table_doubles / (partition.size() * (padded + 2) * padded);
  const std::size_t tasks =
      std::clamp<std::size_t>(windows / task_samples, 1, std::min(most_tasks, affordable));
  const std::size_t rounds = samples / (tasks * round_samples) + 1, parts = tasks * rounds;
  std::vector<std::unique_ptr<Table>> tables(tasks);
  std::vector<std::uint64_t> dropped(tasks);
  for (std::size_t round = 0; round < rounds; ++round) {
    parallel_for(tasks, stage_of(execution, round, round + 1, rounds), [&](std::size_t task) {
      if (!tables[task]) tables[task] = std::make_unique<Table>(partition.size(), padded);
      Windows loaded(reader, lag);
      const std::size_t part = round * tasks + task;
      for (auto i = part * runs.size() / parts; i < (part + 1) * runs.size() / parts; ++i) {
        dropped[task] += loaded.load(runs[i]);
        loaded.add_to(tables[task]->cell(0), padded, partition);
      }
    });
  }
  for (std::size_t task = 0; task < tasks; ++task) {
    cells.dropped += dropped[task];
    if (task > 0) tables[0]->add(*tables[task]);
  }
  cells.moments.reserve(partition.size() * layout.row);
  for (std::size_t c = 0; c < partition.size(); ++c)
    append_cell(tables[0]->cell(c), padded, partition.frame(), layout, cells.moments);
  return cells;
}

}  // namespace driftgp::detail::field
