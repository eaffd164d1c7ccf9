#include "field/tracks.hpp"

#include <algorithm>

#include "field/tuning.hpp"
#include "input/reading.hpp"
#include "support/interval.hpp"
#include "support/message.hpp"
#include "support/random.hpp"

namespace driftgp::detail::field {
namespace {

constexpr double gap = std::numeric_limits<double>::quiet_NaN();

void average_blocks(const double* values, int lag, std::size_t count, int stride, double* out) {
  if (lag == 1) {
    for (std::size_t k = 0; k < count; ++k) out[k * stride] = values[k];
    return;
  }
  for (std::size_t k = 0; k < count; ++k, values += lag) {
    double even = lag % 2 ? values[lag - 1] : 0, odd = 0;
    for (int i = 0; i + 1 < lag; i += 2) even += values[i], odd += values[i + 1];
    out[k * stride] = (even + odd) / lag;
  }
}

void unwrap(double* values, std::size_t count, double period) {
  double previous = 0, turns = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isnan(values[i])) continue;
    turns += std::rint((values[i] - previous) / period);
    previous = values[i];
    values[i] -= turns * period;
  }
}

}  // namespace

std::vector<Piece> pieces_of(std::span<const Track> tracks, const FieldSampling& sampling) {
  const std::size_t columns = sampling.variables + sampling.inputs;
  std::vector<Piece> pieces;
  for (const Track& track : tracks) {
    const auto name = [&] { return tracks.size() > 1 ? message("track ", pieces.size()) : "x"; };
    if (track.size() != columns)
      refuse(name(), " has ", track.size(), " columns of variables and inputs, not ", columns);
    for (const Samples& column : track)
      if (column.size != track.front().size)
        refuse("the columns and inputs of ", name(), " differ in length: ", track.front().size,
               " and ", column.size, " samples");
    pieces.push_back({track});
  }
  return pieces;
}

std::vector<Run> runs_of(std::span<const Piece> pieces, int lag, int span, std::size_t longest) {
  const auto windows_within = [&](std::size_t rows) {
    return std::max<std::size_t>(rows / lag + 1, span) - span;
  };
  std::vector<Run> runs;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    const std::size_t starts = (std::min(piece.starts, piece.rows()) + lag - 1) / lag;
    const std::size_t last = std::min(windows_within(piece.rows()), starts);
    for (std::size_t first = windows_within(piece.pooled); first < last; first += longest)
      runs.push_back({i, first, std::min(last, first + longest)});
  }
  return runs;
}

std::size_t windows_in(std::span<const Run> runs) {
  std::size_t count = 0;
  for (const Run& run : runs) count += run.last - run.first;
  return count;
}

std::vector<Run> spread_runs(std::span<const Run> runs, std::size_t count, std::size_t length) {
  const std::size_t windows = windows_in(runs);
  if (windows <= count * length) return {runs.begin(), runs.end()};
  std::vector<Run> picked;
  std::size_t passed = 0;
  auto run = runs.begin();
  for_spread_indices(count, windows / length, [&](std::size_t group) {
    for (std::size_t next = group * length, end = next + length; next < end;) {
      for (; next >= passed + run->last - run->first; ++run) passed += run->last - run->first;
      const std::size_t first = run->first + next - passed;
      picked.push_back({run->piece, first, std::min(run->last, first + end - next)});
      next += picked.back().last - first;
    }
  });
  return picked;
}

TrackReader::TrackReader(std::vector<Piece> pieces, const FieldSampling& sampling, bool screen)
    : pieces_(std::move(pieces)),
      sampling_(sampling),
      layout_(sampling),
      inliers_(layout_.columns, everywhere) {
  if (!screen || sampling.outliers == Outliers::keep) return;
  for (int column = 0; column < sampling.variables + sampling.inputs; ++column)
    if (layout_.column_periods[column] == 0) inliers_[column] = find_inliers(column);
}

// The bulk of a sample of the values grows outwards, until the next is many of its widths away.
Interval TrackReader::find_inliers(int column) const {
  std::vector<double> values;
  for (const Run& run : spread_runs(runs_of(pieces_, 1, 1, 1 << 30), screened_values, 1)) {
    for (std::size_t i = run.first; i < run.last; ++i) {
      double value;
      value = *read_values(pieces_[run.piece].columns[column], i, 1, sampling_.missing, &value);
      if (std::isfinite(value)) values.push_back(value);
    }
  }
  if (values.empty()) return everywhere;
  std::ranges::sort(values);
  const double share = column < layout_.variables ? most_wild_share : most_wild_share_of_input;
  std::size_t low = std::ceil(share * (values.size() - 1)), high = values.size() - 1 - low;
  if (low >= high || values[low] == values[high]) return everywhere;
  for (;;) {
    const Interval inliers = widened({values[low], values[high]}, wild_distance);
    if (low > 0 && values[low - 1] >= inliers.low)
      --low;
    else if (high + 1 < values.size() && values[high + 1] <= inliers.high)
      ++high;
    else
      return inliers;
  }
}

std::uint64_t TrackReader::read(std::size_t piece, int lag, std::size_t first, std::size_t count,
                                double* rows, std::vector<double>& scratch,
                                std::size_t counted) const {
  const auto columns = pieces_[piece].columns;
  const std::size_t start = first * lag, size = count * lag;
  if (scratch.size() < size) scratch.resize(size);
  std::uint64_t wild = 0;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const double* values =
        read_values(columns[column], start, size, sampling_.missing, scratch.data());
    const Interval inliers = inliers_[column], range = strict_range(values, size);
    const double period = layout_.column_periods[column];
    if (period > 0 || !covers(inliers, range) || !covers({-largest_value, largest_value}, range)) {
      for (std::size_t i = 0; i < size; ++i) {
        const bool is_wild =
            (values[i] < inliers.low || values[i] > inliers.high) && !std::isinf(values[i]);
        if (!is_wild && std::abs(values[i]) > largest_value)
          refuse("sample ", start + i, " of column ", column,
                 pieces_.size() > 1 ? message(" of track ", piece) : "", " is ", values[i],
                 "; set it to NaN to mark a gap, or choose larger units");
        wild += is_wild && i < counted * lag;
        scratch[i] = is_wild ? gap : values[i];
      }
      if (period > 0) unwrap(scratch.data(), size, period);
      values = scratch.data();
    }
    average_blocks(values, lag, count, layout_.columns, rows + column);
  }
  for (std::size_t k = 0; k < count && std::ssize(columns) < layout_.columns; ++k)
    rows[k * layout_.columns + columns.size()] = (start + k * lag + (lag - 1) / 2.) * sampling_.dt;
  return wild;
}

}  // namespace driftgp::detail::field
