// A Summary as named arrays of numbers, which docs/saved-files.md describes.
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "summary/state.hpp"
#include "summary/state_check.hpp"

namespace driftgp {
namespace detail {
namespace {

using Arrays = decltype(SummaryState::arrays);
using Numbers = std::vector<double>;
template <class Bin>
using SumsOf = std::array<double, sizeof(Bin) / sizeof(double)>;

/// The columns of a table, after the kind and the step class.
constexpr std::array moments{&Cell::count, &Cell::time, &Cell::x,  &Cell::q,    &Cell::p, &Cell::xx,
                             &Cell::xq,    &Cell::qq,   &Cell::qp, &Cell::step, &Cell::sq};
constexpr std::size_t columns = 2 + moments.size();

void put_tables(Arrays& arrays, const std::string& name,
                std::span<const std::vector<Cell>> tables) {
  Numbers &rows = arrays[name], &lengths = arrays[name + "_rows"];
  for (const auto& cells : tables) {
    lengths.push_back(cells.size());
    for (const Cell& cell : cells) {
      rows.push_back(cell.kind), rows.push_back(cell.step_class);
      for (const auto moment : moments) rows.push_back(cell.*moment);
    }
  }
}

void put_stretch(Arrays& arrays, const std::string& name, const Stretch& stretch) {
  arrays[name + "_x"] = stretch.x;
  arrays[name + "_t"] = stretch.t;
  if (!stretch.force.empty()) arrays["force_" + name] = stretch.force;
  arrays[name + "_index"] = {static_cast<double>(stretch.index)};
}

const Numbers& get(const Arrays& arrays, const std::string& name) {
  const auto found = arrays.find(name);
  require_sound(found != arrays.end());
  return found->second;
}

template <class Integer>
Integer whole(double value) {
  require_sound(value >= 0 &&
                value < static_cast<double>(std::numeric_limits<Integer>::max() / 2) &&
                value == std::floor(value));
  return static_cast<Integer>(value);
}

std::uint64_t get_count(const Arrays& arrays, const std::string& name) {
  const Numbers& values = get(arrays, name);
  require_sound(values.size() == 1);
  return whole<std::uint64_t>(values[0]);
}

std::vector<std::vector<Cell>> get_tables(const Arrays& arrays, const std::string& name) {
  std::span<const double> rows = get(arrays, name);
  std::vector<std::vector<Cell>> tables;
  for (const double length : get(arrays, name + "_rows")) {
    require_sound(length * columns <= rows.size());
    for (Cell& cell : tables.emplace_back(whole<std::size_t>(length))) {
      cell = {whole<std::int32_t>(rows[0]), whole<std::int32_t>(rows[1])};
      for (std::size_t i = 0; i < moments.size(); ++i) cell.*moments[i] = rows[2 + i];
      rows = rows.subspan(columns);
    }
  }
  require_sound(rows.empty());
  return tables;
}

Stretch get_stretch(const Arrays& arrays, const std::string& name) {
  const auto force = arrays.find("force_" + name);
  return {get(arrays, name + "_x"), get(arrays, name + "_t"), get_count(arrays, name + "_index"),
          force == arrays.end() ? Numbers{} : force->second};
}

/// Each table is its key, then its bins.
template <class Bin>
void put_bins(Numbers& numbers, std::initializer_list<int> key, const std::vector<Bin>& bins) {
  numbers.insert(numbers.end(), key.begin(), key.end());
  for (const Bin& bin : bins)
    for (const double sum : std::bit_cast<SumsOf<Bin>>(bin)) numbers.push_back(sum);
}

void put_forces(Arrays& arrays, const Forces& forces) {
  if (forces.empty()) return;
  arrays["force_bins"] = {1.0 * forces.exponent, 1.0 * forces.first, 1.0 * forces.size};
  Numbers &visits = arrays["force_visits"], &moves = arrays["force_moves"];
  for (const auto& [octave, bins] : forces.visits) put_bins(visits, {octave}, bins);
  for (const auto& [kind, bins] : forces.moves) put_bins(moves, {kind.lag, kind.octave}, bins);
}

/// Takes numbers from the front of an array.
struct Reader {
  double next() {
    require_sound(!rest.empty());
    return std::exchange(rest, rest.subspan(1))[0];
  }
  std::int64_t integer(double low, double high) {
    const double value = next();
    require_sound(value >= low && value <= high && value == std::floor(value));
    return static_cast<std::int64_t>(value);
  }
  int exponent() { return static_cast<int>(integer(-1100, 1100)); }
  template <class Bin>
  void fill(std::vector<Bin>& bins, std::size_t count) {
    bins.resize(count);
    for (SumsOf<Bin> sums; Bin& bin : bins) {
      for (double& sum : sums) sum = next();
      bin = std::bit_cast<Bin>(sums);
      require_sound(bin.time >= 0);
    }
  }

  std::span<const double> rest;
};

Forces get_forces(const Arrays& arrays) {
  if (!arrays.contains("force_bins")) return {};
  constexpr int span = Forces::bins_per_move;
  Reader bins{get(arrays, "force_bins")};
  Forces forces{bins.exponent(), bins.integer(-0x1p52, 0x1p52),
                static_cast<std::size_t>(bins.integer(span, Forces::most_bins))};
  require_sound(forces.first % span == 0 && forces.size % span == 0);
  for (Reader visits{get(arrays, "force_visits")}; !visits.rest.empty();)
    visits.fill(forces.visits[visits.exponent()], forces.size);
  for (Reader moves{get(arrays, "force_moves")}; !moves.rest.empty();) {
    const Forces::Kind kind{static_cast<int>(moves.integer(1, 1e6)), moves.exponent()};
    moves.fill(forces.moves[kind], forces.size / span);
  }
  return forces;
}

State restored(const SummaryState& saved) {
  const Arrays& arrays = saved.arrays;
  const Numbers& range = get(arrays, "range");
  auto cells = get_tables(arrays, "cells");
  require_sound(cells.size() == 1 && (range.empty() || range.size() == 2));
  State state{saved.sampling,
              saved.dt,
              saved.samples,
              {range.empty() ? std::nullopt : std::optional(Interval{range[0], range[1]}),
               std::move(cells[0]), get_tables(arrays, "periods"), get_tables(arrays, "ladder"),
               get_count(arrays, "ties"), get_forces(arrays)},
              get_stretch(arrays, "head"),
              get_stretch(arrays, "tail")};
  check_state(state);
  return state;
}

}  // namespace
}  // namespace detail

using namespace detail;

Summary::Summary(const SummaryState& saved) : state_(std::make_unique<State>(restored(saved))) {}

SummaryState Summary::state() const {
  const Pool pool = settled(*state_).pool;
  Arrays arrays{{"range", pool.range ? Numbers{pool.range->low, pool.range->high} : Numbers{}},
                {"ties", {static_cast<double>(pool.ties)}}};
  put_tables(arrays, "cells", {&pool.cells, 1});
  put_tables(arrays, "periods", pool.periods);
  put_tables(arrays, "ladder", pool.ladder);
  put_forces(arrays, pool.forces);
  put_stretch(arrays, "head", state_->head);
  put_stretch(arrays, "tail", state_->tail);
  return {sampling(), dt(), samples(), std::move(arrays)};
}

}  // namespace driftgp
