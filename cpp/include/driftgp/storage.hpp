// Saved fits and summaries, in the files that every interface reads: docs/saved-files.md.
//
//   driftgp::save(fit, "trap.driftgp");
//   const auto again = driftgp::load<driftgp::Fit>("trap.driftgp");
//
// What is loaded has the bits of what was saved. A file that is foreign, damaged or of a newer
// version throws InputError. One that cannot be read or written throws
// std::filesystem::filesystem_error.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "driftgp/errors.hpp"
#include "driftgp/field.hpp"
#include "driftgp/fit.hpp"
#include "driftgp/summary.hpp"

namespace driftgp {

inline constexpr int format_version = 3;

using Saveable = std::variant<Fit, Summary, FieldFit, FieldSummary>;
inline constexpr std::array saveable_names{"Fit", "Summary", "FieldFit", "FieldSummary"};

/// Ties the stamp that a sample came with to the time that a summary has for it. Python counts
/// dates and regular clocks from their start, so a program that goes on must do the same.
struct ClockEnd {
  std::string type = "<f8";  ///< Of the stamp, as NumPy writes it: "<i8", "<M8[ns]", …
  double number = 0;         ///< The stamp, if it is a floating-point number,
  std::int64_t ticks = 0;    ///< or if it is an integer, a duration or a date.
  double time = 0;
  std::optional<double> coarse_step{};  ///< Of a clock whose stamps repeat or skip weekends.
};

/// What a file says of the recording behind a result. Text is UTF-8.
struct Labels {
  std::optional<std::string> time_unit{};  ///< Such as "second" or "day".
  std::vector<std::string> notes{};        ///< On how the input was read.
  std::optional<double> missing{};         ///< For a Fit: the value that marked a gap.
  /// For several variables: the name of each variable and recorded input, if it has one.
  std::vector<std::optional<std::string>> names{};
  /// For a Summary with times: its first and last sample. Left empty, the stamps are the times.
  std::vector<ClockEnd> ends{};
};

struct Saved {
  Saveable result;
  Labels labels{};
};

/// The file appears whole or not at all. Throws InputError for what would not load again.
void save(const Saveable&, const std::filesystem::path&, const Labels& = {});
Saved load(const std::filesystem::path&);

/// The content of such a file, to send or to keep elsewhere. `source` names it in an error.
std::string to_bytes(const Saveable&, const Labels& = {});
Saved from_bytes(std::string_view content, std::string_view source = "the data");

/// Writes beside `path` and then renames, keeping links and permissions. A device, a pipe or a
/// stream of this process, such as /dev/stdout, is written to instead.
void write_whole(const std::filesystem::path& path, std::string_view content);

/// The result, which must be of this kind.
template <class Kind>
Kind result_of(Saved saved) {
  if (Kind* wanted = std::get_if<Kind>(&saved.result)) return std::move(*wanted);
  throw InputError(std::string("the file holds a ") + saveable_names[saved.result.index()] +
                   ", which is not the kind that was asked for");
}

template <class Kind>
Kind load(const std::filesystem::path& path) {
  return result_of<Kind>(load(path));
}

}  // namespace driftgp
