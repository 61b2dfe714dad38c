#pragma once

#include <prometheus/text_serializer.h>

#include <optional>
#include <string>

#include "poolwatch/collector.hpp"

#include "formats/naming.hpp"

namespace poolwatch::diagnosis {

inline constexpr formats::NameSets default_name_sets = formats::net9 | formats::net9_total | formats::legacy;

/// The value of the series that is written exactly so, labels included.
inline std::optional<double> value_of(const std::string& scrape, const std::string& series) {
  const auto at = scrape.find("\n" + series + " ");
  if (at == std::string::npos) return std::nullopt;
  return std::stod(scrape.substr(at + series.size() + 2, 32));
}

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

inline std::string scrape(const Collector& collector) {
  return prometheus::TextSerializer().Serialize(collector.Collect());
}

}  // namespace poolwatch::diagnosis
