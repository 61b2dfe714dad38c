#pragma once

#include "metrics/families.hpp"
#include "sampling/http_stats.hpp"
#include "sampling/process_stats.hpp"
#include "sampling/recorder.hpp"

namespace poolwatch {
struct BlockStats;
}

/// Every metric, by what it is read from. docs/metrics.md lists them all.
namespace poolwatch::exporters {

/// poolwatch's own names for a pool, its diagnosis and its lanes.
void add_pool_metrics(Families& families, const Snapshot& snapshot);
/// .NET's names for a pool. They get `labels` only where several pools must be told apart.
void add_dotnet_metrics(Families& families, const Snapshot& snapshot, const Labels& labels);
void add_block_metrics(Families& families, const BlockStats& block);
void add_http_metrics(Families& families, const HttpStats& http);
void add_process_metrics(Families& families, const ProcessStats& process);

}  // namespace poolwatch::exporters
