#include "formats/naming.hpp"

#include <fmt/format.h>
#include <prometheus/check_names.h>

#include <algorithm>
#include <stdexcept>

#include "text/text.hpp"

namespace poolwatch::formats {

NameSets parse_name_sets(std::string_view list) {
  const std::map<std::string, NameSets> choices{
      {"net9", net9},           {"net9-total", net9_total},         {"legacy", legacy},
      {"otel-net8", otel_net8}, {"dotnet-monitor", dotnet_monitor}, {"none", 0}};
  NameSets sets = 0;
  for (const std::string_view word : text::split(list, ',')) {
    const auto choice = choices.find(text::normalized(word));
    if (choice == choices.end()) {
      throw std::invalid_argument(
          fmt::format("\"{}\" is not a name set; choose from net9, net9-total, legacy, otel-net8, "
                      "dotnet-monitor, or none",
                      text::printable(word)));
    }
    sets |= choice->second;
  }
  return sets;
}

NameSets parse_name_sets(const std::vector<std::string>& lists) {
  NameSets sets = 0;
  for (const std::string& list : lists) sets |= parse_name_sets(list);
  return sets;
}

std::optional<std::string> name_sets_warning(NameSets sets) {
  if ((sets & net9_total) == 0 || (sets & otel_net8) == 0) return std::nullopt;
  return "the name sets net9-total and otel-net8 are both on: a dashboard that matches both with one regular "
         "expression will count threads and work items twice";
}

void check_constant_labels(const ConstantLabels& labels) {
  // Those of release 1.0. One more would refuse a config that works, so later labels give way in a clash.
  const auto taken = text::split(
      "block code cpu_mode error_type event http_request_method http_response_status_code http_route lane "
      "le method network_protocol_version outcome policy pool quantile reason state url_scheme verdict "
      "version",
      ' ');
  for (const auto& [name, value] : labels) {
    // The rule for labels less their colon, since the library's own check of labels differs between versions.
    if (!prometheus::CheckMetricName(name) || name.find(':') != std::string::npos) {
      throw std::invalid_argument(fmt::format(
          "\"{}\" is not a label name; use letters, digits and _, and begin with neither a digit nor __",
          text::printable(name)));
    }
    if (std::ranges::find(taken, name) != taken.end()) {
      throw std::invalid_argument(fmt::format(
          "the label \"{0}\" is one of poolwatch's own; try another name, such as \"app_{0}\"", name));
    }
  }
}

}  // namespace poolwatch::formats
