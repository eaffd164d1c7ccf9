// Fills in the sentences, whose notation is in sentences.hpp.
#include "wording/remark.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iomanip>

#include "support/message.hpp"
#include "wording/sentences.hpp"

namespace driftgp {
namespace detail {
namespace {

constexpr int usual_digits = 6, most_digits = 15;

/// Digits before the point are never rounded away: 2571 rather than 2.6e+03.
std::string with_digits(double value, int digits) {
  const double whole = std::ceil(std::log10(std::abs(value) + 1));
  if (whole <= most_digits) digits = std::max<int>(digits, whole);
  return message(std::setprecision(digits), value + 0.0);
}

/// The position of the first `mark` that no inner braces enclose.
std::size_t find_outside_braces(std::string_view text, char mark) {
  std::size_t i = 0;
  for (int depth = 0; i < text.size() && (depth > 0 || text[i] != mark); ++i)
    depth += (text[i] == '{') - (text[i] == '}');
  return i;
}

struct Writer {
  const std::map<std::string, double>& values;
  const Spelling& spelling;

  std::string fill(std::string_view text) const {
    const std::size_t start = text.find_first_of("{<");
    if (start == text.npos) return std::string(text);
    const bool is_value = text[start] == '{';
    const std::string_view rest = text.substr(start + 1);
    const std::size_t end = find_outside_braces(rest, is_value ? '}' : '>');
    const std::string_view inner = rest.substr(0, end);
    return message(text.substr(0, start), is_value ? value(inner) : term(inner),
                   fill(rest.substr(end + 1)));
  }

  std::string value(std::string_view field) const {
    const std::size_t end = field.find_first_of(":@?#");
    const double x = values.at(std::string(field.substr(0, end)));
    if (end == field.npos) return with_digits(x, usual_digits);
    const std::string_view detail = field.substr(end + 1);
    if (field[end] == ':') return with_digits(x, detail.front() - '0');
    if (field[end] == '@') {
      const double spans = std::abs(x) / values.at(std::string(detail));
      return with_digits(x, 3 + std::ceil(std::log10(spans > 1 ? std::min(spans, 1e12) : 1)));
    }
    const std::size_t bar = find_outside_braces(detail, '|');
    const bool first = field[end] == '?' ? x != 0 : x == 1;
    return fill(first ? detail.substr(0, bar) : detail.substr(bar + 1));
  }

  std::string term(std::string_view field) const {
    const std::string_view name = field.substr(0, field.find('='));
    const std::string given = name == field ? "" : fill(field.substr(name.size() + 1));
    if (auto own = spelling ? spelling(name, given) : std::nullopt) return std::move(*own);
    if (given.empty()) return std::string(name);
    const char* quote = std::isalpha(static_cast<unsigned char>(given.front())) ? "\"" : "";
    return message(name, '=', quote, given, quote);
  }
};

std::vector<std::string> value_names(const Sentence& entry) {
  std::vector<std::string> names;
  std::istringstream words{std::string(entry.values)};
  for (std::string name; words >> name;) names.push_back(name);
  return names;
}

}  // namespace

Remark remark_of(Code code, std::initializer_list<double> values) {
  const Sentence entry = sentence(code);
  const std::vector<std::string> names = value_names(entry);
  if (names.size() != values.size())
    throw std::logic_error(message(entry.code, " takes the values: ", entry.values));
  std::map<std::string, double> named;
  for (std::size_t i = 0; i < names.size(); ++i) named[names[i]] = values.begin()[i];
  return {Writer{named, {}}.fill(entry.text), std::string(entry.code), named};
}

}  // namespace detail

std::string worded(const Remark& remark, const Spelling& spelling) {
  using namespace detail;
  const auto is_given = [&](const std::string& name) { return remark.values.contains(name); };
  for (int i = 0;; ++i) {
    const Sentence entry = sentence(static_cast<Code>(i));
    if (entry.code.empty()) return remark;
    if (entry.code == remark.code && std::ranges::all_of(value_names(entry), is_given))
      return Writer{remark.values, spelling}.fill(entry.text);
  }
}

}  // namespace driftgp
