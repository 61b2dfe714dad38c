#include "workloads/query.hpp"

#include <fmt/format.h>

#include <charconv>
#include <type_traits>

namespace poolwatch::program {

template <class Number>
Number query_number(const Request& request, std::string_view name, Number min, Number max,
                    std::optional<Number> fallback) {
  const std::optional<std::string> text = request.query(name);
  if (!text && fallback) return *fallback;
  if (text) {
    Number value{};
    const char* last = text->data() + text->size();
    const auto [end, error] = std::from_chars(text->data(), last, value);
    if (error == std::errc() && end == last && value >= min && value <= max) return value;
  }
  throw HttpError(400, fmt::format("the query parameter {} must be a {} from {} to {}", name,
                                   std::is_integral_v<Number> ? "whole number" : "number", min, max));
}

template int query_number(const Request&, std::string_view, int, int, std::optional<int>);
template double query_number(const Request&, std::string_view, double, double, std::optional<double>);

std::chrono::nanoseconds query_ms(const Request& request, std::optional<double> fallback) {
  const std::chrono::duration<double, std::milli> time(query_number(request, "ms", 0.0, 60'000.0, fallback));
  return std::chrono::round<std::chrono::nanoseconds>(time);
}

}  // namespace poolwatch::program
