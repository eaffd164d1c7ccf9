// What the library has to say of a result: codes with values, and their wording.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace driftgp {

/// A sentence for people, which as a string can be printed, with the same fact for programs.
struct Remark : std::string {
  std::string code{};  ///< Such as "wild_values". Empty in a fit saved in format version 1.
  std::map<std::string, double> values{};
};

/// How an interface writes a term of a sentence: an option with the value to give it, such as
/// ("lag", "4"), or with an empty value an option or a function, such as "fit_windows". Where it
/// returns nothing, the library's own spelling stands: lag=4.
using Spelling =
    std::function<std::optional<std::string>(std::string_view term, std::string_view value)>;

/// The sentence of a remark in the terms of an interface. One of unknown code keeps its text.
std::string worded(const Remark&, const Spelling&);

struct Report {
  std::uint64_t increments = 0;  ///< All but those across gaps, pauses and wild values.
  std::uint64_t dropped = 0;     ///< Wild samples treated as gaps.
  bool converged = true;
  int iterations = 1;
  /// Where the data contradicts the model: what is wrong and what to try.
  std::vector<Remark> warnings{};
  /// What was done that needs no action.
  std::vector<Remark> notes{};
};

}  // namespace driftgp
