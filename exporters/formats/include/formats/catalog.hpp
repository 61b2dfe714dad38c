#pragma once

#include "diagnosis/http_stats.hpp"
#include "formats/families.hpp"
#include "recording/recorder.hpp"
#include "sources/own_process.hpp"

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
