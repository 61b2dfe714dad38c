#include "stored_form.hpp"

#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <memory>
#include <type_traits>

#include "formats/json_reading.hpp"
#include "formats/json_values.hpp"
#include "model/series.hpp"
#include "stored_fields.hpp"

namespace poolwatch::recording {
namespace {

namespace json = boost::json;

/// `store` gives null for what is absent or empty. `load` returns false, and leaves its target alone, if the
/// value is not of the target's type. This one is for the types of stored_fields.hpp.
template <class T>
struct Codec;

template <class T>
json::value store(const T& value) {
  return Codec<T>::store(value);
}

template <class T>
bool load(const json::value& stored, T& target) {
  return Codec<T>::load(stored, target);
}

template <class T, class Member>
json::value store_member(const T& whole, Member T::*member) {
  return store(whole.*member);
}

template <class T>
json::value store_member(const T& whole, InMicroseconds<T> fine) {
  return formats::or_null(whole.*fine.member, [](Duration duration) {
    return std::chrono::round<std::chrono::microseconds>(duration).count();
  });
}

template <class T, class Member>
void load_member(const json::value& stored, T& whole, Member T::*member) {
  load(stored, whole.*member);
}

template <class T>
void load_member(const json::value& stored, T& whole, InMicroseconds<T> fine) {
  constexpr auto longest = std::chrono::duration_cast<std::chrono::microseconds>(Duration::max()).count();
  if (stored.is_int64() && stored.get_int64() >= 0 && stored.get_int64() <= longest)
    whole.*fine.member = std::chrono::microseconds(stored.get_int64());
}

template <class T>
struct Codec {
  static json::value store(const T& whole) {
    json::object object;
    list(FieldsOf<T>(), [&](std::string_view key, auto member) {
      json::value stored = store_member(whole, member);
      if (!stored.is_null()) object[key] = std::move(stored);
    });
    return object;
  }
  static bool load(const json::value& stored, T& whole) {
    if (!stored.is_object()) return false;
    list(FieldsOf<T>(), [&](std::string_view key, auto member) {
      if (const json::value* found = stored.get_object().if_contains(key)) load_member(*found, whole, member);
    });
    return true;
  }
};

template <class Number>
  requires std::is_arithmetic_v<Number>
struct Codec<Number> {
  static json::value store(Number number) { return number; }
  static bool load(const json::value& stored, Number& number) {
    json::error_code error;
    const auto read = stored.to_number<Number>(error);
    if (!error) number = read;
    return !error;
  }
};

template <>
struct Codec<bool> {
  static json::value store(bool flag) { return flag; }
  static bool load(const json::value& stored, bool& flag) {
    if (stored.is_bool()) flag = stored.get_bool();
    return stored.is_bool();
  }
};

template <>
struct Codec<std::string> {
  static json::value store(const std::string& words) { return formats::text_or_null(words); }
  static bool load(const json::value& stored, std::string& words) {
    if (stored.is_string()) words = std::string_view(stored.get_string());
    return stored.is_string();
  }
};

/// A Duration or a Time, in milliseconds.
template <class T>
  requires std::is_same_v<T, Duration> || std::is_same_v<T, Time>
struct Codec<T> {
  static json::value store(T time) { return formats::in_ms(time); }
  static bool load(const json::value& stored, T& time) {
    if (stored.is_int64()) time = T(formats::time_from_ms(stored.get_int64()).time_since_epoch());
    return stored.is_int64();
  }
};

template <class Enum>
  requires std::is_enum_v<Enum>
struct Codec<Enum> {
  static json::value store(Enum enumerator) { return json::string(to_string(enumerator)); }
  static bool load(const json::value& stored, Enum& enumerator) {
    if (!stored.is_string()) return false;
    std::optional<Enum> named;
    if constexpr (std::is_same_v<Enum, Verdict>) {
      named = verdict_named(stored.get_string());
    } else {
      named = enumerator_named<Enum>(stored.get_string());
    }
    if (named) enumerator = *named;
    return named.has_value();
  }
};

template <class T>
struct Codec<std::optional<T>> {
  static json::value store(const std::optional<T>& value) {
    return value ? recording::store(*value) : nullptr;
  }
  static bool load(const json::value& stored, std::optional<T>& target) {
    T value{};
    if (!recording::load(stored, value)) return false;
    target = std::move(value);
    return true;
  }
};

template <class T>
struct Codec<std::shared_ptr<T>> {
  static json::value store(const std::shared_ptr<T>& value) {
    return value ? recording::store(*value) : nullptr;
  }
  static bool load(const json::value& stored, std::shared_ptr<T>& target) {
    std::remove_const_t<T> value{};
    if (!recording::load(stored, value)) return false;
    target = std::make_shared<T>(std::move(value));
    return true;
  }
};

template <class T, std::size_t size>
struct Codec<std::array<T, size>> {
  static json::value store(const std::array<T, size>& items) {
    return formats::array_of(items, recording::store<T>);
  }
  static bool load(const json::value& stored, std::array<T, size>& items) {
    if (!stored.is_array() || stored.get_array().size() != size) return false;
    for (std::size_t i = 0; i < size; ++i) recording::load(stored.get_array()[i], items[i]);
    return true;
  }
};

template <class T>
struct Codec<std::vector<T>> {
  static json::value store(const std::vector<T>& items) {
    if (items.empty()) return nullptr;
    return formats::array_of(items, recording::store<T>);
  }
  static bool load(const json::value& stored, std::vector<T>& items) {
    if (!stored.is_array()) return false;
    for (const json::value& item : stored.get_array()) recording::load(item, items.emplace_back());
    return true;
  }
};

/// Null if the text is not JSON, so that one bad row costs only itself.
json::value parsed(std::string_view text) {
  json::error_code ignored;
  return json::parse(text, ignored);
}

/// The column of that name, or no cells if there is none.
std::span<const json::value> cells_of(const json::value& columns, std::string_view name) {
  const json::value* column = columns.is_object() ? columns.get_object().if_contains(name) : nullptr;
  if (column == nullptr || !column->is_array()) return {};
  return {column->get_array().data(), column->get_array().size()};
}

}  // namespace

std::string store_episode(const Episode& episode) {
  json::object object = store(episode).as_object();
  const json::object diagnosis = store(episode.diagnosis).as_object();
  object.insert(diagnosis.begin(), diagnosis.end());
  return json::serialize(object);
}

Episode load_episode(std::string_view text) {
  const json::value stored = parsed(text);
  Episode episode{.ongoing = false, .diagnosis = {.verdict = Verdict::unknown}};
  load(stored, episode);
  load(stored, episode.diagnosis);
  return episode;
}

std::string store_stacks(const Stacks& stacks) { return json::serialize(store(stacks)); }

Stacks load_stacks(std::string_view text, const Diagnosis& diagnosis) {
  const json::value stored = parsed(text);
  Stacks stacks;
  if (stored.is_array()) {  // Format 1 stored only the groups.
    load(stored, stacks.groups);
    stacks.deadlocks = diagnosis.deadlocks;
  } else {
    load(stored, stacks);
  }
  return stacks;
}

std::string store_points(std::span<const Point> points) {
  json::object columns;
  columns["time_ms"] = formats::array_of(points, [](const Point& point) { return store(point.time); });
  columns["verdict"] = formats::array_of(points, [](const Point& point) { return store(point.verdict); });
  for (const Series& series : all_series()) {
    const auto get = series.access.get;
    if (series.access.set == nullptr ||
        std::ranges::all_of(points, [&](const Point& point) { return !get(point); }))
      continue;
    columns[series.name] = formats::array_of(
        points, [&](const Point& point) { return formats::or_null(get(point), formats::tenths); });
  }
  return json::serialize(columns);
}

std::vector<Point> load_points(std::string_view text) {
  const json::value columns = parsed(text);
  std::vector<Point> points(cells_of(columns, "time_ms").size(), {.verdict = Verdict::unknown});
  const auto for_each_cell = [&](std::string_view name, auto take) {
    const std::span<const json::value> cells = cells_of(columns, name);
    for (std::size_t row = 0; row < std::min(cells.size(), points.size()); ++row)
      take(cells[row], points[row]);
  };
  for_each_cell("time_ms", [](const json::value& cell, Point& point) { load(cell, point.time); });
  for_each_cell("verdict", [](const json::value& cell, Point& point) { load(cell, point.verdict); });
  for (const Series& series : all_series()) {
    if (series.access.set == nullptr) continue;
    for_each_cell(series.name, [&](const json::value& cell, Point& point) {
      if (cell.is_number()) series.access.set(point, cell.to_number<double>());
    });
  }
  return points;
}

}  // namespace poolwatch::recording
