#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/episode.hpp"

/// The values that several bodies share. What is unknown is null.
namespace poolwatch::formats {

namespace json = boost::json;

std::int64_t in_ms(Duration duration);
std::int64_t in_ms(Time time);

/// To a tenth. A whole number goes as an integer, which Boost.JSON would otherwise write as 4E1.
json::value tenths(double number);

template <class T, class Convert = std::identity>
json::value or_null(const std::optional<T>& value, Convert convert = {}) {
  return value ? json::value(std::invoke(convert, *value)) : json::value();
}
json::value ms_or_null(std::optional<Duration> duration);
/// Null if it is empty.
json::value text_or_null(std::string_view text);

json::array array_of(const auto& items, auto convert) {
  json::array array;
  array.reserve(items.size());
  for (const auto& item : items) array.emplace_back(std::invoke(convert, item));
  return array;
}

json::value site_json(const Site& site);
json::object place_json(const Place& place);
json::value waits_for_json(const WaitsFor& wait);
json::value culprit_json(const Culprit& culprit);
json::array deadlocks_json(const std::vector<std::vector<Place>>& deadlocks);
json::array groups_json(const Stacks& stacks);
/// Null for stacks from a release that did not record the time.
json::value taken_json(const Stacks& stacks);
json::object columns_json(std::span<const Point> points);
/// Without its points and its stacks.
json::object episode_json(const Episode& episode);

}  // namespace poolwatch::formats
