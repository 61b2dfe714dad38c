// The part of prometheus-cpp that the program calls: the check of a name, and the text format.
#include <fmt/format.h>
#include <prometheus/check_names.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <cmath>
#include <ostream>
#include <sstream>
#include <stdexcept>
#include <string_view>

namespace prometheus {
namespace {

std::string number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  return fmt::to_string(value);
}

void write_sample(std::ostream& out, std::string_view name, const std::vector<ClientMetric::Label>& labels,
                  double value) {
  out << name;
  char separator = '{';
  for (const ClientMetric::Label& label : labels) {
    out << separator << label.name << "=\"";
    for (const char letter : label.value) {
      if (letter == '\\' || letter == '"' || letter == '\n') out << '\\';
      out << (letter == '\n' ? 'n' : letter);
    }
    out << '"';
    separator = ',';
  }
  out << (labels.empty() ? " " : "} ") << number(value) << '\n';
}

void write_histogram(std::ostream& out, const std::string& name, const ClientMetric& series) {
  write_sample(out, name + "_count", series.label, static_cast<double>(series.histogram.sample_count));
  write_sample(out, name + "_sum", series.label, series.histogram.sample_sum);
  for (const ClientMetric::Bucket& bucket : series.histogram.bucket) {
    std::vector<ClientMetric::Label> labels = series.label;
    labels.push_back({"le", number(bucket.upper_bound)});
    write_sample(out, name + "_bucket", labels, static_cast<double>(bucket.cumulative_count));
  }
}

}  // namespace

bool CheckMetricName(const std::string& name) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const auto is_allowed = [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || is_digit(letter) ||
           letter == '_' || letter == ':';
  };
  return !name.empty() && !is_digit(name.front()) && !name.starts_with("__") &&
         std::ranges::all_of(name, is_allowed);
}

std::string Serializer::Serialize(const std::vector<MetricFamily>& metrics) const {
  std::ostringstream out;
  Serialize(out, metrics);
  return std::move(out).str();
}

void TextSerializer::Serialize(std::ostream& out, const std::vector<MetricFamily>& metrics) const {
  for (const MetricFamily& family : metrics) {
    if (!family.help.empty()) out << "# HELP " << family.name << ' ' << family.help << '\n';
    out << "# TYPE " << family.name;
    if (family.type == MetricType::Counter) {
      out << " counter\n";
      for (const auto& series : family.metric)
        write_sample(out, family.name, series.label, series.counter.value);
    } else if (family.type == MetricType::Gauge) {
      out << " gauge\n";
      for (const auto& series : family.metric)
        write_sample(out, family.name, series.label, series.gauge.value);
    } else if (family.type == MetricType::Histogram) {
      out << " histogram\n";
      for (const auto& series : family.metric) write_histogram(out, family.name, series);
    } else {
      throw std::logic_error(family.name + " is of a type that the static program cannot write");
    }
  }
}

}  // namespace prometheus
