#include "io/envelope.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>

#include "driftgp/storage.hpp"
#include "support/message.hpp"

namespace driftgp::detail::io {
namespace {

/// Entry [k][b] is the remainder of the byte b followed by k zero bytes, under zlib's polynomial.
constexpr auto remainders = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ (remainder & 1) * 0xEDB88320;
      table[byte] = remainder;
    }
  }
  return tables;
}();

/// zlib's CRC-32, eight bytes at a time.
std::uint32_t checksum(std::string_view bytes) {
  std::uint32_t crc = ~0u;
  for (std::uint64_t word; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    word ^= crc, crc = 0;
    for (int k = 0; k < 8; ++k) crc ^= remainders[7 - k][(word >> 8 * k) & 255];
  }
  for (const unsigned char byte : bytes) crc = (crc >> 8) ^ remainders[0][(crc ^ byte) & 255];
  return ~crc;
}

}  // namespace

std::string first_line(std::string_view body) {
  return message(signature, format_version, ' ', checksum(body), '\n');
}

std::string_view checked_body(std::string_view content, std::string_view source) {
  if (signature.starts_with(content)) refuse(source, " is empty or truncated");
  if (content.starts_with("PK") && content.find("driftgp.json") != content.npos)
    refuse(source, " has format version 1 or 2; load it in Python and save it again");
  if (!content.starts_with(signature))
    refuse(source,
           " is not a saved driftgp fit or summary; for a recording use driftgp.read in Python");

  int version = 0;
  std::from_chars(content.data() + signature.size(), content.data() + content.size(), version);
  if (version > format_version)
    refuse(source, " has format version ", version, ", but this driftgp reads only up to ",
           format_version, "; upgrade driftgp");
  const std::string_view body = content.substr(content.find('\n') + 1);
  if (!content.starts_with(first_line(body))) refuse_damaged(source, "its checksum is wrong");
  return body;
}

void refuse_damaged(std::string_view source, std::string_view fault) {
  refuse(source, " is truncated or damaged (", fault, ")");
}

}  // namespace driftgp::detail::io
