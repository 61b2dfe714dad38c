#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::dotnet::analysis {

/// How well a route's template fits a path: the number of its literal segments. Nothing if it does not fit.
std::optional<int> fit_of(std::string_view route, std::string_view path);

/// The template that fits the path best. Nothing if none fits, or several equally.
std::optional<std::string> route_of(std::string_view path, const auto& templates) {
  std::optional<int> best_fit;
  std::optional<std::string> best;
  for (const std::string& route : templates) {
    const auto fit = fit_of(route, path);
    if (fit == best_fit) best.reset();
    if (fit <= best_fit) continue;
    best_fit = fit;
    best = route;
  }
  return best;
}

}  // namespace poolwatch::dotnet::analysis
