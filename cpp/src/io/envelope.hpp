// The first line of a saved file, "driftgp VERSION CHECKSUM", which vouches for the rest.
#pragma once

#include <string>
#include <string_view>

namespace driftgp::detail::io {

inline constexpr std::string_view signature = "driftgp ";

/// The first line for this body.
std::string first_line(std::string_view body);

/// What follows the first line. Throws InputError unless that is whole and of this version.
std::string_view checked_body(std::string_view content, std::string_view source);

[[noreturn]] void refuse_damaged(std::string_view source, std::string_view fault);

}  // namespace driftgp::detail::io
