#include "metrics_route.hpp"

#include <fmt/format.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "formats/catalog.hpp"
#include "native/own_process.hpp"
#include "text/text.hpp"

namespace poolwatch::serving {
namespace {

/// A server with nothing but its own pool looks like the .NET service that it stands in for.
formats::PoolLabel pool_label_for(const std::vector<Snapshot>& snapshots) {
  const bool is_one_server = snapshots.size() == 1 && snapshots.front().pool && snapshots.front().pool->http;
  return is_one_server ? formats::PoolLabel::only_on_our_names : formats::PoolLabel::on_all;
}

void add_labels(prometheus::MetricFamily& family, const formats::ConstantLabels& labels) {
  for (prometheus::ClientMetric& series : family.metric) {
    for (auto& label : series.label) label.value = text::valid_utf8(label.value);
    for (const auto& [name, value] : labels) {
      const auto own = std::ranges::find(series.label, name, &prometheus::ClientMetric::Label::name);
      if (own == series.label.end()) series.label.push_back({name, text::valid_utf8(value)});
    }
  }
}

}  // namespace

struct MetricsRoute::AddedMetrics::Result {
  std::mutex mutex;
  MetricFamilies families;
  std::exception_ptr error;
};

MetricsRoute::AddedMetrics::AddedMetrics(std::shared_ptr<prometheus::Collectable> metrics)
    : result_(std::make_shared<Result>()),
      collector_("pw-metrics", [metrics = std::move(metrics), result = result_](bool) {
        MetricFamilies families;
        std::exception_ptr error;
        try {
          families = metrics->Collect();
        } catch (...) {
          error = std::current_exception();
        }
        const std::lock_guard lock(result->mutex);
        result->families = std::move(families);
        result->error = std::move(error);
        return std::nullopt;
      }) {}

void MetricsRoute::AddedMetrics::ask() {
  asked_ = sampling::BackgroundCall::Clock::now();
  ticket_ = collector_.ask();
}

MetricsRoute::MetricFamilies MetricsRoute::AddedMetrics::take() {
  // Longer than for a source, which has a last answer to fall back on.
  constexpr std::chrono::seconds patience{1};
  if (!collector_.wait(ticket_, asked_, patience)) throw std::runtime_error("it took over a second");
  const std::lock_guard lock(result_->mutex);
  if (result_->error) std::rethrow_exception(std::exchange(result_->error, nullptr));
  return std::exchange(result_->families, {});
}

MetricsRoute::MetricsRoute(const AdminOptions& options, bool exports_own_process, Log& log)
    : names_(formats::parse_name_sets(options.names)),
      labels_(options.labels),
      exports_own_process_(exports_own_process),
      log_(log) {
  formats::check_constant_labels(labels_);
  if (const auto warning = formats::name_sets_warning(names_)) log_.write(LogLevel::warn, *warning);
}

void MetricsRoute::add(std::shared_ptr<prometheus::Collectable> metrics) {
  if (!metrics) throw std::invalid_argument("poolwatch: the metrics to add are null");
  const std::lock_guard lock(mutex_);
  added_.emplace_back(std::move(metrics));
}

Response MetricsRoute::answer(sampling::Watchlist& sources, sampling::Endings& endings) {
  const std::lock_guard lock(mutex_);
  for (AddedMetrics& metrics : added_) metrics.ask();

  formats::Families families(names_, labels_);
  const std::vector<Snapshot> snapshots = sources.snapshots();
  formats::add_source_metrics(families, snapshots, pool_label_for(snapshots));
  formats::add_ending_metrics(families, endings.total(), endings.exported());
  formats::add_build_info(families);
  if (exports_own_process_) formats::add_process_metrics(families, native::read_process_stats());

  MetricFamilies all = std::move(families).take();
  const std::size_t ours = all.size();
  for (AddedMetrics& metrics : added_) {
    try {
      for (prometheus::MetricFamily& family : metrics.take()) append(all, ours, std::move(family));
    } catch (const std::exception& error) {
      warn_once(fmt::format("/metrics leaves out a collectable that was added: {}", error.what()));
    } catch (...) {
      warn_once("/metrics leaves out a collectable that was added: it threw");
    }
  }
  return {.body = prometheus::TextSerializer().Serialize(all),
          .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

/// A name may stand only once in a scrape.
void MetricsRoute::append(MetricFamilies& all, std::size_t ours, prometheus::MetricFamily theirs) {
  add_labels(theirs, labels_);
  const auto namesake = std::ranges::find(all, theirs.name, &prometheus::MetricFamily::name);
  if (namesake == all.end()) {
    all.push_back(std::move(theirs));
  } else if (std::cmp_greater_equal(namesake - all.begin(), ours) && namesake->type == theirs.type) {
    namesake->metric.insert(namesake->metric.end(), theirs.metric.begin(), theirs.metric.end());
  } else {
    warn_once(fmt::format("/metrics leaves out the added metric {}: that name is taken", theirs.name));
  }
}

void MetricsRoute::warn_once(const std::string& message) {
  constexpr std::size_t most_warnings = 100;
  if (warnings_.size() < most_warnings && warnings_.insert(message).second)
    log_.write(LogLevel::warn, message);
}

}  // namespace poolwatch::serving
