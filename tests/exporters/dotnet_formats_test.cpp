// The metrics and fields that only a .NET process has.
#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <fstream>
#include <set>

#include "exporters/dotnet_cause.hpp"
#include "exporters/scrape.hpp"
#include "formats/catalog.hpp"
#include "formats/json_reading.hpp"
#include "formats/status_json.hpp"

namespace poolwatch::diagnosis {
namespace {

using namespace std::chrono_literals;

class DotnetFormats : public ::testing::Test {
 protected:
  static std::set<std::string> released(const std::string& list) {
    std::ifstream file(RELEASED_FOLDER "/1.2/" + list);
    std::set<std::string> lines;
    for (std::string line; std::getline(file, line);) lines.insert(line);
    EXPECT_FALSE(lines.empty());
    return lines;
  }

  std::vector<prometheus::MetricFamily> families() const {
    formats::Families all(default_name_sets | formats::otel_net8 | formats::dotnet_monitor, {});
    formats::add_source_metrics(all, std::span(&shop, 1), formats::PoolLabel::on_all);
    return std::move(all).take();
  }
  std::string text() const { return prometheus::TextSerializer().Serialize(families()); }

  /// Each family as the released lists have it: its name, its type and its labels.
  std::set<std::string> described() const {
    std::set<std::string> lines;
    for (const prometheus::MetricFamily& family : families()) {
      std::set<std::string> labels;
      for (const auto& label : family.metric.at(0).label) labels.insert(label.name);
      std::string line = family.name + (family.type == formats::counter ? " counter" : " gauge");
      for (const std::string& label : labels) line += " " + label;
      lines.insert(line);
    }
    return lines;
  }

  const Stacks stacks = stacks_with_every_member();
  Snapshot shop{.source = {"shop", SourceKind::dotnet},
                .pool = Observation{.runtime = "9.0.4",
                                    .resources = {{.name = "Npgsql pool", .waiters = 9}},
                                    .routes = {{"/price/{id}", 40, 300, 1500ms, 12.5, 300us, 20ms, true}},
                                    .routes_are_kept = true,
                                    .gc = GcStats{.pause_percent = 61.5,
                                                  .longest_pause = 900ms,
                                                  .paused = 2500ms,
                                                  .collections = {{100, 20, 3}},
                                                  .generation_bytes = {{10, 11, 12, 13, 14}}},
                                    .process = ProcessStats{.lock_contentions = 8}},
                .findings = {.diagnosis = {.culprit = culprit_of(stacks.groups[0])}}};
};

TEST_F(DotnetFormats, TheReleasedMetricsAreAllThatARuntimeAdds) {
  shop.pool->relief.emplace();
  std::set<std::string> added = described();
  shop.pool = Observation{.resources = shop.pool->resources, .process = ProcessStats()};
  for (const std::string& common : described()) added.erase(common);
  EXPECT_EQ(added, released("dotnet_metrics.txt"));
}

TEST_F(DotnetFormats, EachSetHasTheCollectorInItsOwnUnitsAndWayOfCounting) {
  const std::pair<std::string, double> expected[]{
      {R"(dotnet_gc_pause_time_seconds_total{pool="shop"})", 2.5},
      {R"(system_runtime_total_pause_time_by_gc_total{pool="shop"})", 2500},
      {R"(process_runtime_dotnet_gc_duration_nanoseconds_total{pool="shop"})", 2.5e9},
      {R"(dotnet_gc_collections_total{pool="shop",gc_heap_generation="gen0"})", 100},
      {R"(process_runtime_dotnet_gc_collections_count_total{pool="shop",generation="gen1"})", 20},
      {R"(system_runtime_gen_0_gc_count_total{pool="shop"})", 123},
      {R"(system_runtime_gen_2_gc_count_total{pool="shop"})", 3},
      {R"(dotnet_collection_count_total{pool="shop",generation="1"})", 23},
      {R"(dotnet_gc_last_collection_heap_size_bytes{pool="shop",gc_heap_generation="poh"})", 14},
      {R"(system_runtime_loh_size{pool="shop"})", 13},
      {R"(systemruntime_gen_2_size_bytes{pool="shop"})", 12}};
  const std::string scraped = text();
  for (const auto& [series, value] : expected) EXPECT_EQ(value_of(scraped, series), value) << series;
}

TEST_F(DotnetFormats, WhatIsNotMeasuredAllTheTimeHasNoTotal) {
  EXPECT_EQ(value_of(text(), R"(poolwatch_route_handler_seconds_total{pool="shop",route="/price/{id}"})"),
            1.5);
  shop.pool->routes_are_kept = false;
  shop.pool->gc = GcStats{.pause_percent = 40};
  EXPECT_THAT(text(), ::testing::Not(::testing::ContainsRegex("_route_|_gc_|_size|_resource_[a-z_]*_total")));
  EXPECT_EQ(value_of(text(), R"(poolwatch_resource_waiters{pool="shop",resource="Npgsql pool"})"), 9);
}

TEST_F(DotnetFormats, TheStatusHasTheReleasedFields) {
  const boost::json::value status = formats::status_json(shop);
  for (const std::string& field : released("dotnet_fields.txt"))
    EXPECT_FALSE(status.at_pointer(field).is_null()) << field;
  EXPECT_EQ(status.at_pointer("/routes/0/handler_p50_ms"), 0.3);
  EXPECT_EQ(status.at_pointer("/gc/longest_pause_ms"), 900);
}

TEST_F(DotnetFormats, StacksAreReadBackWholeOrRefused) {
  const std::string body = formats::stacks_body(stacks);
  boost::json::value sent = boost::json::parse(body);
  EXPECT_EQ(formats::stacks_body(formats::read_stacks(sent)), body);
  sent.at_pointer("/groups/0").as_object().erase("thread");
  EXPECT_ANY_THROW(formats::read_stacks(sent));
}

}  // namespace
}  // namespace poolwatch::diagnosis
