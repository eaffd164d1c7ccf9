// Row operations on small matrices, with a few registers of each row held at a time.
//
// A loop over the rows of one strip keeps its sums and its recurrences in registers. That is what
// makes matrices of some tens of columns fast, where a loop along each row is mostly overhead.
//
// Never make one operation on registers depend on a scalar condition, as in `if (i == 0) v *= w`:
// for AVX-512, GCC 12 then applies it to the first lane alone.
#pragma once

#include <memory>

#include "support/lanes.hpp"
#include "support/matrices.hpp"

namespace driftgp::detail {

/// The part of one row that lies in a strip.
template <int N, int Registers>
struct Slice {
  Lanes<N> parts[Registers];

  /// The slice whose part i is `make(i)`.
  static Slice of(auto&& make) {
    Slice result;
#pragma GCC unroll 4
    for (int i = 0; i < Registers; ++i) result.parts[i] = make(i);
    return result;
  }
  friend Slice operator+(const Slice& a, const Slice& b) {
    return of([&](int i) { return a.parts[i] + b.parts[i]; });
  }
  friend Slice operator-(const Slice& a, const Slice& b) {
    return of([&](int i) { return a.parts[i] - b.parts[i]; });
  }
  friend Slice operator*(const Slice& a, const Slice& b) {
    return of([&](int i) { return a.parts[i] * b.parts[i]; });
  }
  friend Slice operator*(double a, const Slice& b) {
    return of([&](int i) -> Lanes<N> { return a * b.parts[i].values; });
  }
};

/// Neighbouring columns. Where they do not fill the registers, the last overlaps the one before.
template <int N, int Registers>
struct Strip {
  using Row = Slice<N, Registers>;
  using Values = typename Lanes<N>::Values;

  static Row zero() {
    return Row::of([](int) { return Values{}; });
  }
  Row load(const double* row) const {
    return Row::of(
        [&](int i) { return *reinterpret_cast<const Values*>(row + first + offset(i)); });
  }
  /// A typed store, unlike memcpy, lets the compiler keep pointers and sizes in registers.
  void store(double* row, const Row& values) const {
#pragma GCC unroll 4
    for (int i = 0; i < Registers; ++i)
      *reinterpret_cast<Values*>(row + first + offset(i)) = values.parts[i].values;
  }
  void add(double* row, const Row& values) const { store(row, load(row) + values); }
  Index offset(int part) const {
    return part == 0 || part + 1 < Registers ? part * N : end - first - N;
  }

  Index first, end;
};

/// One column, for code that serves both a vector and the strips of a matrix.
struct Column {
  static double zero() { return 0; }
  double load(const double* row) const { return row[first]; }
  void store(double* row, double value) const { row[first] = value; }
  void add(double* row, double value) const { row[first] += value; }

  Index first = 0, end = first + 1;
};

/// Calls `kernel(strip)` for strips that share out the columns from `first` to before `end`, of
/// which there are at least N. None is wider than `Most` registers.
template <int N, int Most = 4>
void for_each_wide_strip(Index first, Index end, auto&& kernel) {
  while (first < end) {
    // A remainder must fill a register.
    const Index left = end - first;
    const Index width = left <= Most * N ? left : (Most - (left < (Most + 1) * N)) * N;
    const Index registers = (width + N - 1) / N, last = first + width;
    if (registers == 1) kernel(Strip<N, 1>{first, last});
    if (registers == 2) kernel(Strip<N, 2>{first, last});
    if constexpr (Most > 2) {
      if (registers == 3) kernel(Strip<N, 3>{first, last});
      if (registers == 4) kernel(Strip<N, 4>{first, last});
    }
    first = last;
  }
}

/// The same for any number of columns.
template <int N, int Most = 4>
void for_each_strip(Index first, Index end, auto&& kernel) {
  if (end - first >= N) return for_each_wide_strip<N, Most>(first, end, kernel);
  for (; first < end; ++first) kernel(Column{first});
}

/// Folds the lanes together with `join`, by halves.
template <int N>
double reduce(const Lanes<N>& lanes, auto&& join) {
  if constexpr (N == 2) {
    return join(lanes[0], lanes[1]);
  } else {
    double all[N];
    lanes.store(all);
    return reduce(join(Lanes<N / 2>::load(all), Lanes<N / 2>::load(all + N / 2)), join);
  }
}

/// Working space whose rows are whole, aligned cache lines, so that any register divides them.
class Panel {
 public:
  static constexpr Index line = 8;

  /// The values are not set.
  Panel(Index rows, Index least_width)
      : rows_(rows),
        width_((least_width + line - 1) / line * line),
        storage_(new double[rows * width_ + line]),
        data_(storage_.get() + -reinterpret_cast<std::uintptr_t>(storage_.get()) / 8 % line) {}

  Index width() const { return width_; }
  double* operator[](Index row) const { return data_ + row * width_; }
  Eigen::Map<RowMatrix> matrix() const { return {data_, rows_, width_}; }
  void clear() const { std::fill_n(data_, rows_ * width_, 0); }

 private:
  Index rows_, width_;
  std::unique_ptr<double[]> storage_;
  double* data_;
};

}  // namespace driftgp::detail
