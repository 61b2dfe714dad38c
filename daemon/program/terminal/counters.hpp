#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/status.hpp"

namespace poolwatch::terminal {

/// One value of a counter, in the terms of dotnet-counters.
struct Row {
  std::string_view provider{};
  std::string name{};  ///< With its unit.
  std::string tags{};  ///< As "lane=reports"; users' text.
  bool is_rate = false;
  double value = 0;

  std::string_view type() const { return is_rate ? "Rate" : "Metric"; }
  /// The name and the tags as one printable line. It never begins with users' text.
  std::string label() const;
};

struct Counter;

/// The counters that the user chose.
class Counters {
 public:
  /// Throws std::invalid_argument, naming the choices.
  Counters(const std::string& selection, const std::string& names, double interval_seconds);

  /// A rate is the increase since `before`, scaled from the time that passed to one interval. Without an
  /// earlier reading of the same process, it comes from the source's own rates.
  std::vector<Row> read(const Status& now, const std::optional<Status>& before) const;

 private:
  std::vector<const Counter*> chosen_;
  double interval_seconds_;
};

}  // namespace poolwatch::terminal
