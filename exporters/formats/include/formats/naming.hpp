#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace poolwatch::formats {

/// The exporters whose names for .NET's metrics can be borrowed, as bits.
enum NameSet : unsigned { net9 = 1, net9_total = 2, legacy = 4, otel_net8 = 8, dotnet_monitor = 16 };
using NameSets = unsigned;

/// From a list such as "net9, Legacy", or "none". Throws std::invalid_argument, naming the choices.
NameSets parse_name_sets(std::string_view list);
NameSets parse_name_sets(const std::vector<std::string>& lists);

/// A line for the log, if some dashboards would count these sets twice.
std::optional<std::string> name_sets_warning(NameSets sets);

using ConstantLabels = std::map<std::string, std::string>;

/// Throws std::invalid_argument for a name that Prometheus refuses, or that some series has already.
void check_constant_labels(const ConstantLabels& labels);

}  // namespace poolwatch::formats
