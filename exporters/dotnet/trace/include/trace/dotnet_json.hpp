#pragma once

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <string_view>
#include <system_error>

/// The JSON files beside a .NET program. They are the program's own, so any part may be missing.
namespace poolwatch::dotnet::trace {

/// As leniently as the runtime reads it. Null if it is broken.
inline boost::json::value parse_dotnet_json(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  boost::json::parse_options lenient;
  lenient.allow_comments = true;
  std::error_code broken;
  return boost::json::parse(text, broken, {}, lenient);
}

inline const boost::json::value& member(const boost::json::value& parent, std::string_view key) {
  static const boost::json::value none;
  const boost::json::value* found = parent.is_object() ? parent.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : none;
}

inline const boost::json::object& members(const boost::json::value& parent) {
  static const boost::json::object none;
  return parent.is_object() ? parent.get_object() : none;
}

}  // namespace poolwatch::dotnet::trace
