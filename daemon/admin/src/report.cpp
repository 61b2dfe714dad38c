#include "admin/report.hpp"

#include <charconv>

#include "dashboard/assets.hpp"
#include "formats/bodies.hpp"

namespace poolwatch::serving {

std::string report_file(const Report& report) { return dashboard::report_html(formats::report_body(report)); }

std::optional<std::uint64_t> parse_episode_id(std::string_view text) {
  std::uint64_t id = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), id);
  return error == std::errc() && end == text.end() ? std::optional(id) : std::nullopt;
}

}  // namespace poolwatch::serving
