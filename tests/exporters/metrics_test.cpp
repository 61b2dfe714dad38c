#include <gmock/gmock.h>

#include <set>

#include "exporters/scrape.hpp"
#include "formats/catalog.hpp"
#include "native/own_process.hpp"
#include "support/waiting.hpp"

namespace poolwatch::diagnosis {
namespace {

using namespace std::chrono_literals;

constexpr formats::NameSets every_set = default_name_sets | formats::otel_net8 | formats::dotnet_monitor;

RequestSeries one_request(RequestSeries series, Duration duration) {
  series.durations.counts[RequestDurations::bucket(duration)] = 1;
  series.durations.sum = duration;
  return series;
}

std::vector<prometheus::MetricFamily> example_families(formats::NameSets sets,
                                                       const formats::ConstantLabels& labels = {}) {
  const RequestSeries served{.method = "GET", .route = "/a", .status = 200};
  const RequestSeries failed{
      .method = "GET", .route = "/a", .status = 500, .error_type = "Oops", .outcome = Outcome::failed};
  const HttpStats http{
      .requests = {one_request(served, 5ms), one_request(served, 70ms), one_request(failed, 1min),
                   one_request({.method = "_OTHER", .status = 400, .outcome = Outcome::malformed}, 0s)}};
  const Snapshot snapshot{.source = {.name = "p"},
                          .pool = Observation{.policy = "adaptive",
                                              .threads = 7,
                                              .workers = WorkerStates(),
                                              .queued = 400,
                                              .completed = 9000,
                                              .adjustments = {{"starvation", 5}},
                                              .lanes = {{.name = "=\"a\"\n\\\xff", .queued = 3}},
                                              .resources = {{.name = "db", .capacity = 4, .waiters = 9}},
                                              .http = std::make_shared<HttpStats>(http)},
                          .findings = {.completed_per_second = 12}};
  formats::Families families(sets, labels);
  formats::add_source_metrics(families, std::span(&snapshot, 1), formats::PoolLabel::only_on_our_names);
  formats::add_build_info(families);
  formats::add_process_metrics(families, native::read_process_stats());
  return std::move(families).take();
}

std::string example_scrape(formats::NameSets sets) {
  return prometheus::TextSerializer().Serialize(example_families(sets));
}

TEST(Metrics, EveryAliasShowsTheSameValue) {
  const std::string text = example_scrape(every_set);
  for (const char* name :
       {"dotnet_thread_pool_thread_count", "dotnet_thread_pool_thread_count_total",
        "system_runtime_threadpool_thread_count", "systemruntime_threadpool_thread_count",
        "process_runtime_dotnet_thread_pool_threads_count", R"(poolwatch_threads{pool="p"})"}) {
    EXPECT_EQ(value_of(text, name), 7) << name;
  }
  for (const char* name : {"dotnet_thread_pool_queue_length", "dotnet_thread_pool_queue_length_total",
                           "system_runtime_threadpool_queue_length", "systemruntime_threadpool_queue_length",
                           "process_runtime_dotnet_thread_pool_queue_length"}) {
    EXPECT_EQ(value_of(text, name), 400) << name;
  }
  EXPECT_EQ(value_of(text, "process_runtime_dotnet_thread_pool_completed_items_count_total"), 9000);
  EXPECT_EQ(value_of(text, "systemruntime_threadpool_completed_items_count"), 12);
  EXPECT_EQ(occurrences(text, "\ndotnet_thread_pool_work_item_count_total 9000\n"), 1);
  EXPECT_EQ(occurrences(text, "# TYPE dotnet_thread_pool_queue_length_total counter\n"), 1);
}

TEST(Metrics, ASetBringsOnlyItsOwnNames) {
  for (const auto& family : example_families(0)) {
    EXPECT_THAT(family.name, ::testing::ContainsRegex("^(poolwatch|process)_"));
  }
  const std::string text = example_scrape(formats::net9_total);
  EXPECT_TRUE(value_of(text, "dotnet_thread_pool_work_item_count_total"));
  EXPECT_FALSE(value_of(text, "dotnet_thread_pool_thread_count"));
  EXPECT_FALSE(value_of(text, "process_num_threads"));
}

TEST(Metrics, ARequestIsInOneOutcomeAndInBothHistograms) {
  const std::string text = example_scrape(default_name_sets);
  EXPECT_EQ(value_of(text, R"(poolwatch_http_requests_total{outcome="served"})"), 2);
  EXPECT_EQ(value_of(text, R"(poolwatch_http_requests_total{outcome="failed"})"), 1);
  EXPECT_EQ(value_of(text, R"(poolwatch_http_requests_total{outcome="malformed"})"), 1);
  EXPECT_EQ(value_of(text, R"(poolwatch_http_requests_total{outcome="shed"})"), 0);

  const std::string served =
      R"(http_server_request_duration_seconds_bucket{http_request_method="GET",url_scheme="http",)"
      R"(http_response_status_code="200",network_protocol_version="1.1",http_route="/a",le=)";
  EXPECT_EQ(occurrences(text, served), 15);
  EXPECT_EQ(value_of(text, served + R"("0.005"})"), 1);
  EXPECT_EQ(value_of(text, served + R"("0.05"})"), 1);
  EXPECT_EQ(value_of(text, served + R"("0.075"})"), 2);

  const std::string failed = R"(http_request_duration_seconds_bucket{code="500",method="GET",le=)";
  EXPECT_EQ(occurrences(text, failed), 17);
  EXPECT_EQ(value_of(text, failed + R"("32.768"})"), 0);
  EXPECT_EQ(value_of(text, failed + R"("+Inf"})"), 1);
  EXPECT_EQ(value_of(text, R"(http_requests_received_total{code="200",method="GET"})"), 2);
  EXPECT_EQ(occurrences(text, R"(error_type="")") + occurrences(text, R"(http_route="")"), 0);
}

TEST(Metrics, ALanesNameStaysInsideItsLabel) {
  EXPECT_EQ(value_of(example_scrape(0), R"(poolwatch_lane_queue_length{pool="p",lane="=\"a\"\n\\\\xff"})"),
            3);
}

TEST(Metrics, AResourceIsUnderItsName) {
  EXPECT_EQ(value_of(example_scrape(0), R"(poolwatch_resource_waiters{pool="p",resource="db"})"), 9);
}

TEST(Metrics, WhatASourceDoesNotKnowHasNoSeries) {
  const std::vector<Snapshot> snapshots{
      {.source = {"shop", SourceKind::dotnet},
       .pool = Observation{.threads = 3, .process = ProcessStats{.resident_bytes = 5000}}},
      {.source = {"gone", SourceKind::dotnet}, .findings = {.diagnosis = {.verdict = Verdict::unknown}}}};
  formats::Families families(formats::net9, {});
  formats::add_source_metrics(families, snapshots, formats::PoolLabel::on_all);
  const std::string text = prometheus::TextSerializer().Serialize(std::move(families).take());
  EXPECT_EQ(value_of(text, R"(dotnet_thread_pool_thread_count{pool="shop"})"), 3);
  EXPECT_EQ(value_of(text, R"(process_resident_memory_bytes{pool="shop"})"), 5000);
  EXPECT_THAT(text, ::testing::Not(
                        ::testing::ContainsRegex("oldest_queued|poolwatch_max_threads|poolwatch_workers")));
  EXPECT_EQ(value_of(text, R"(poolwatch_source_up{pool="gone"})"), 0);
  EXPECT_EQ(value_of(text, R"(poolwatch_verdict{pool="gone",verdict="unknown"})"), 1);
  EXPECT_EQ(occurrences(text, R"(queue_length{pool="gone"})"), 0);
}

TEST(Metrics, ConstantLabelsAreOnEverySeriesAndCannotCollide) {
  std::set<std::string> names{"le", "block"};
  for (const auto& family : example_families(every_set, {{"region", "eu"}})) {
    for (const auto& series : family.metric) {
      ASSERT_THAT(series.label, ::testing::Contains(::testing::FieldsAre("region", "eu"))) << family.name;
      for (const auto& label : series.label) names.insert(label.name);
    }
  }
  names.erase("region");
  for (const char* newer : {"kind", "resource", "origin", "site"}) {
    EXPECT_NO_THROW(formats::check_constant_labels({{newer, "x"}})) << "release 1.0 took " << newer;
    names.erase(newer);
  }
  for (const std::string& name : names) {
    EXPECT_THROW(formats::check_constant_labels({{name, "x"}}), std::invalid_argument) << name;
  }
}

TEST(Collector, KeepsTwoPoolsApartInOneFamily) {
  ThreadPool api({.name = "api", .min_threads = 3});
  ThreadPool batch({.name = "batch", .min_threads = 5});
  const ThreadPool namesake({.name = "api"});
  Collector collector(api, {.names = {"legacy"}});
  collector.add(batch);
  EXPECT_THROW(collector.add(namesake), std::invalid_argument);

  const std::string text = scrape(collector);
  EXPECT_EQ(value_of(text, R"(poolwatch_min_threads{pool="api"})"), 3);
  EXPECT_EQ(value_of(text, R"(poolwatch_min_threads{pool="batch"})"), 5);
  EXPECT_EQ(value_of(text, R"(system_runtime_threadpool_queue_length{pool="batch"})"), 0);
  EXPECT_EQ(occurrences(text, "# TYPE poolwatch_min_threads "), 1);
  EXPECT_EQ(occurrences(text, "\nprocess_cpu_seconds_total "), 1);
  EXPECT_GT(value_of(text, "process_resident_memory_bytes"), 1e6);

  collector.remove(batch);
  EXPECT_EQ(occurrences(scrape(collector), "batch"), 0);
}

TEST(Collector, ExportsAnActionBlock) {
  ThreadPool pool;
  testing::Gate gate;
  ActionBlock<int> block(pool, [&](int) { gate.wait(); }, {.name = "thumbnails", .capacity = 3});
  Collector collector;
  collector.add(block);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(block.post(i), i < 3 ? SendResult::accepted : SendResult::full);
  EXPECT_TRUE(testing::eventually([&] { return gate.arrivals() == 1; }));

  const std::string text = scrape(collector);
  gate.open();
  EXPECT_EQ(value_of(text, R"(poolwatch_block_queue_length{block="thumbnails"})"), 2);
  EXPECT_EQ(value_of(text, R"(poolwatch_block_running_messages{block="thumbnails"})"), 1);
  EXPECT_EQ(value_of(text, R"(poolwatch_block_messages_total{block="thumbnails",outcome="refused"})"), 2);
  collector.remove(block);
  EXPECT_EQ(occurrences(scrape(collector), "thumbnails"), 0);
}

}  // namespace
}  // namespace poolwatch::diagnosis
