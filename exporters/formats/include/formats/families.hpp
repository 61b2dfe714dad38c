#pragma once

#include <prometheus/metric_family.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/naming.hpp"

namespace poolwatch::formats {

using Labels = std::vector<prometheus::ClientMetric::Label>;

/// In place of name sets: exported whatever the sets.
inline constexpr NameSets always = 0;
inline constexpr NameSets any_net9 = net9 | net9_total;
inline constexpr auto gauge = prometheus::MetricType::Gauge;
inline constexpr auto counter = prometheus::MetricType::Counter;

/// One series of a metric.
struct Reading {
  Reading(std::string_view label_value, auto number)
      : label(label_value), value(static_cast<double>(number)) {}
  Reading(std::string_view label_value, std::chrono::nanoseconds time)
      : Reading(label_value, std::chrono::duration<double>(time).count()) {}

  std::string_view label;
  double value;
};
using Readings = std::vector<Reading>;

/// The only series of a metric that has no label of its own. Durations become seconds.
Readings only(auto value) { return {{"", value}}; }
template <class T>
Readings only(std::optional<T> value) {
  return value ? only(*value) : Readings();
}

/// A row of a table of metrics.
template <class Source>
struct Metric {
  NameSets sets;
  std::string_view name;
  prometheus::MetricType type;
  std::string_view help;
  Readings (*read)(const Source&);
  std::string_view label{};  ///< The name of the label that tells its readings apart.
};

struct HistogramMetric {
  NameSets sets;
  std::string_view name;
  std::string_view help;
  std::span<const double> bounds;  ///< Empty: all that the histogram has.
};

/// One scrape in the making. It leaves out what is not in the chosen sets, and keeps each name in one family
/// however many pools add to it, which prometheus-cpp does not.
class Families {
 public:
  Families(NameSets sets, const ConstantLabels& constant_labels);

  /// Adds the table's metrics, with `labels` on each.
  template <class Source, std::size_t size>
  void add(const Metric<Source> (&table)[size], const Source& source, const Labels& labels = {}) {
    for (const Metric<Source>& metric : table) {
      if (!wants(metric.sets)) continue;
      for (const Reading& reading : metric.read(source)) {
        prometheus::ClientMetric& series = add_series(metric.name, metric.type, metric.help, labels);
        if (!metric.label.empty()) series.label.push_back(own_label(metric.label, reading.label));
        series.counter.value = series.gauge.value = reading.value;
      }
    }
  }

  /// The histogram's bounds must include the metric's.
  template <class Buckets>
  void add(const HistogramMetric& metric, const Buckets& histogram, const Labels& labels) {
    if (wants(metric.sets)) add_histogram(metric, histogram.bounds, histogram.counts, histogram.sum, labels);
  }

  std::vector<prometheus::MetricFamily> take() && { return std::move(families_); }

 private:
  /// Named exported_NAME if a constant label has the name, as Prometheus does in a clash.
  prometheus::ClientMetric::Label own_label(std::string_view name, std::string_view value) const;
  bool wants(NameSets sets) const { return sets == always || (sets & sets_) != 0; }
  prometheus::ClientMetric& add_series(std::string_view name, prometheus::MetricType type,
                                       std::string_view help, const Labels& labels);
  void add_histogram(const HistogramMetric& metric, std::span<const double> bounds,
                     std::span<const std::uint64_t> counts, std::chrono::nanoseconds sum,
                     const Labels& labels);

  NameSets sets_;
  Labels constant_labels_;
  std::vector<prometheus::MetricFamily> families_;
  std::unordered_map<std::string_view, std::size_t> index_by_name_;
};

}  // namespace poolwatch::formats
