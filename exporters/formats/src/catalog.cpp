#include "formats/catalog.hpp"

namespace poolwatch::formats {
namespace {

constexpr Metric<std::string_view> build_metrics[]{
    {always, "poolwatch_build_info", gauge, "The version of poolwatch.",
     [](auto& version) {
       return Readings{{version, 1}};
     },
     "version"},
};

}  // namespace

void add_source_metrics(Families& families, std::span<const Snapshot> snapshots, PoolLabel pool_label) {
  for (const Snapshot& snapshot : snapshots) {
    const Labels labels{{"pool", snapshot.source.name}};
    if (snapshot.pool) {
      const Observation& pool = *snapshot.pool;
      add_dotnet_metrics(families, pool, snapshot.findings,
                         pool_label == PoolLabel::on_all ? labels : Labels());
      if (pool.gc) add_gc_metrics(families, *pool.gc, labels);
      if (pool.http) add_http_metrics(families, *pool.http);
      if (pool.process && !is_in_this_process(snapshot.source.kind))
        add_process_metrics(families, *pool.process, labels);
    }
    add_pool_metrics(families, snapshot);
  }
}

void add_build_info(Families& families) { families.add(build_metrics, std::string_view(POOLWATCH_VERSION)); }

}  // namespace poolwatch::formats
