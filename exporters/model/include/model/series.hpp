#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "model/point.hpp"

/// The figures of a Point, as one table. Thinning, the API's columns, the recording and the dashboard's
/// charts all follow it, so a new series is a member of Point and a row in series.cpp.
namespace poolwatch {
inline namespace model {

struct Chart {
  std::string_view title;
  std::string_view unit;  ///< "count", "duration" or "percent".
  int least_top = 0;      ///< The axis reaches at least this, so that noise does not look like an incident.
  /// Whether the page says nothing when the chart has no data, because many sources have no such thing.
  bool is_optional = false;
};

struct Series {
  /// Reads and writes the figure in the unit that the series' name gives.
  struct Access {
    std::optional<double> (*get)(const Point&) = nullptr;
    void (*set)(Point&, double) = nullptr;  ///< Null for a figure that is worked out from others.
  };
  struct Drawing {
    const Chart* chart = nullptr;
    std::string_view label;
    std::string_view colour;  ///< A variable of the dashboard's theme.css.
    /// "area", "line" or "limit"; "layer", which is stacked on the layers before it; or "total", of which the
    /// part that those layers leave is drawn as one more.
    std::string_view style;
  };

  std::string_view name;  ///< Of its column. Once it is released, it never changes.
  Access access;
  Drawing drawing;
};

/// In the order in which they are drawn. Those of one chart are together.
std::span<const Series> all_series();

}  // namespace model
}  // namespace poolwatch
