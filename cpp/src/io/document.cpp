// The body of a saved file: a line of JSON, then the doubles of all its arrays.
//
// This is the one file that includes nlohmann-json, which is slow to compile. That library parses
// and destroys a value without recursion, but not so copies or prints one: do neither to input.
#include <bit>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <utility>

#include "io/envelope.hpp"
#include "io/field_structs.hpp"
#include "io/labels.hpp"
#include "support/message.hpp"

namespace driftgp {
namespace detail::io {
namespace {

using Json = nlohmann::json;
using Numbers = std::vector<double>;

static_assert(std::endian::native == std::endian::little, "arrays are copied as they lie");

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr const char* array_key = "$array";

struct Writer {
  std::string arrays{};

  template <class T>
  Json encode(const T& value) {
    if constexpr (std::same_as<T, double>) {
      if (std::isfinite(value)) return value;
      return std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    } else if constexpr (std::integral<T> || std::same_as<T, std::string>) {
      return value;
    } else if constexpr (std::is_enum_v<T>) {
      return names(value).at(static_cast<std::size_t>(value));
    } else if constexpr (Optional<T>) {
      return value ? encode(*value) : Json();
    } else if constexpr (std::same_as<T, Numbers> || Table<T>) {
      const std::size_t first = arrays.size(), size = value.size() * sizeof value[0];
      if (size > 0) arrays.append(reinterpret_cast<const char*>(value.data()), size);
      Json place;
      for (const std::size_t bytes : {first, size}) place[array_key] += bytes / sizeof(double);
      return place;
    } else if constexpr (Vector<T>) {
      Json items = Json::array();
      for (const auto& item : value) items += encode(item);
      return items;
    } else if constexpr (std::same_as<T, Curve>) {
      return encode(value.posterior());
    } else {
      Json items = Json::object();
      if constexpr (Named<T>) {
        for (const auto& [name, item] : value) items[name] = encode(item);
      } else {
        fields(value, [&](const char* name, const auto& field) { items[name] = encode(field); });
      }
      return items;
    }
  }
};

void require(bool condition, std::string_view name) {
  if (!condition) refuse(name, " is missing or has the wrong type");
}

const Json& entry(const Json& object, const char* name) {
  require(object.contains(name), name);
  return object[name];
}

std::size_t position(std::span<const char* const> choices, const Json& value, const char* name) {
  std::size_t i = 0;
  while (i < choices.size() && value != choices[i]) ++i;
  require(i < choices.size(), name);
  return i;
}

struct Reader {
  std::string_view arrays;
  /// Arrays that overlapped would let a small file fill the memory.
  std::size_t unread = arrays.size() / sizeof(double);

  template <class Row>
  void decode_array(const Json& value, const char* name, std::vector<Row>& rows) {
    std::vector<std::size_t> place;
    decode(entry(value, array_key), name, place);
    require(place.size() == 2, name);
    const std::size_t first = place[0], count = place[1], size = count * sizeof(double);
    if (count > unread || first > arrays.size() / sizeof(double) - count || size % sizeof(Row) != 0)
      refuse("the array ", name, " does not fit");
    unread -= count;
    rows.resize(size / sizeof(Row));
    arrays.copy(reinterpret_cast<char*>(rows.data()), size, first * sizeof(double));
  }

  template <class T>
  void decode(const Json& value, const char* name, T& target) {
    if constexpr (std::same_as<T, double>) {
      constexpr double special[] = {std::numeric_limits<double>::quiet_NaN(), infinity, -infinity};
      target = value.is_number()
                   ? value.get<double>()
                   : special[position(std::array{"NaN", "Infinity", "-Infinity"}, value, name)];
    } else if constexpr (std::same_as<T, bool> || std::same_as<T, std::string>) {
      require(std::same_as<T, bool> ? value.is_boolean() : value.is_string(), name);
      value.get_to(target);
    } else if constexpr (std::integral<T>) {
      require(value.is_number_unsigned()
                  ? std::in_range<T>(value.get<std::uint64_t>())
                  : value.is_number_integer() && std::in_range<T>(value.get<std::int64_t>()),
              name);
      value.get_to(target);
    } else if constexpr (std::is_enum_v<T>) {
      target = static_cast<T>(position(names(target), value, name));
    } else if constexpr (Optional<T>) {
      typename T::value_type item{};
      if (!value.is_null()) decode(value, name, item);
      target = value.is_null() ? T() : T(std::move(item));
    } else if constexpr (std::same_as<T, Numbers> || Table<T>) {
      decode_array(value, name, target);
    } else if constexpr (Vector<T>) {
      require(value.is_array(), name);
      for (const Json& item : value) decode(item, name, target.emplace_back());
    } else if constexpr (Named<T>) {
      require(value.is_object(), name);
      for (const auto& [key, item] : value.get_ref<const Json::object_t&>())
        decode(item, name, target[key]);
    } else if constexpr (std::same_as<T, Curve>) {
      target = Curve(decoded(value, Posterior{}));
    } else {
      fields(target, [&](const char* key, auto& field) { decode(entry(value, key), key, field); });
    }
  }

  template <class Struct>
  Struct decoded(const Json& value, Struct blank) {
    decode(value, "", blank);
    return blank;
  }

  Saveable result(std::size_t kind, const Json& state) {
    const Curve zero{Posterior{}};
    if (kind == 0) return decoded(state, Fit{zero, zero});
    if (kind == 1) return Summary(decoded(state, SummaryState{}));
    if (kind == 2) return decoded(state, FieldFit{});
    return FieldSummary(decoded(state, FieldSummaryState{}));
  }
};

}  // namespace
}  // namespace detail::io

using namespace detail::io;

std::string to_bytes(const Saveable& result, const Labels& labels) {
  Writer writer;
  Json header;
  header["kind"] = saveable_names[result.index()];
  header["labels"] = writer.encode(checked_labels(result, labels));
  header["state"] = std::visit(
      [&](const auto& each) {
        if constexpr (requires { each.state(); }) {
          return writer.encode(each.state());
        } else {
          return writer.encode(each);
        }
      },
      result);
  std::string content = header.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  content += writer.arrays;
  content.insert(0, first_line(content));
  return content;
}

Saved from_bytes(std::string_view content, std::string_view source) {
  const std::string_view body = checked_body(content, source);
  const std::size_t end = body.find('\n');
  try {
    const Json header = Json::parse(body.data(), body.data() + std::min(end, body.size()), nullptr,
                                    /*allow_exceptions=*/false);
    if (end == body.npos || header.is_discarded()) detail::refuse("its header is not JSON");
    Reader reader{body.substr(end + 1)};
    const std::size_t kind = position(saveable_names, entry(header, "kind"), "kind");
    Saved saved{reader.result(kind, entry(header, "state"))};
    reader.decode(entry(header, "labels"), "labels", saved.labels);
    saved.labels = checked_labels(saved.result, saved.labels);
    return saved;
  } catch (const InputError& error) {
    refuse_damaged(source, error.what());
  }
}

}  // namespace driftgp
