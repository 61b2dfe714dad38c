#include "formats/families.hpp"

#include <algorithm>
#include <limits>

#include "text/text.hpp"

namespace poolwatch::formats {

Families::Families(NameSets sets, const ConstantLabels& constant_labels) : sets_(sets) {
  for (const auto& [name, value] : constant_labels)
    constant_labels_.push_back({name, text::valid_utf8(value)});
}

prometheus::ClientMetric::Label Families::own_label(std::string_view name, std::string_view value) const {
  prometheus::ClientMetric::Label label{std::string(name), text::valid_utf8(value)};
  while (std::ranges::count(constant_labels_, label.name, &prometheus::ClientMetric::Label::name) > 0) {
    label.name.insert(0, "exported_");
  }
  return label;
}

prometheus::ClientMetric& Families::add_series(std::string_view name, prometheus::MetricType type,
                                               std::string_view help, const Labels& labels) {
  const auto [entry, is_new] = index_by_name_.try_emplace(name, families_.size());
  if (is_new) families_.push_back({std::string(name), std::string(help), type, {}});
  prometheus::ClientMetric& series = families_[entry->second].metric.emplace_back();
  series.label = constant_labels_;
  for (const auto& label : labels) series.label.push_back(own_label(label.name, label.value));
  return series;
}

void Families::add_histogram(const HistogramMetric& metric, std::span<const double> bounds,
                             std::span<const std::uint64_t> counts, std::chrono::nanoseconds sum,
                             const Labels& labels) {
  auto& histogram = add_series(metric.name, prometheus::MetricType::Histogram, metric.help, labels).histogram;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    histogram.sample_count += counts[i];
    if (metric.bounds.empty() || std::ranges::binary_search(metric.bounds, bounds[i])) {
      histogram.bucket.push_back({histogram.sample_count, bounds[i]});
    }
  }
  histogram.sample_count += counts.back();
  histogram.bucket.push_back({histogram.sample_count, std::numeric_limits<double>::infinity()});
  histogram.sample_sum = std::chrono::duration<double>(sum).count();
}

}  // namespace poolwatch::formats
