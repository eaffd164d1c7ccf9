#pragma once

#include <string_view>

#include "wording/remark.hpp"

namespace driftgp::detail {

/// The wording of a code. In `text`,
///   {x}        is the value x, to six digits or whole, and {x:2} to two digits or whole;
///   {x@span}   is x with the digits that place it within a range as wide as the value `span`;
///   {x?A|B}    is A unless x is 0, and {n#A|B} is A if n is 1; otherwise they are B;
///   <lag={x}>  is an option with a value, and <period> one without, as the interface spells them.
struct Sentence {
  std::string_view code{};
  std::string_view values{};  ///< Their names, with a space between.
  std::string_view text{};
};

/// Empty past the last code.
Sentence sentence(Code);

}  // namespace driftgp::detail
