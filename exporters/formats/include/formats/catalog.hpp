#pragma once

#include <span>

#include "formats/families.hpp"
#include "model/ending.hpp"

/// Every metric, by what it is read from. docs/metrics.md lists them all.
namespace poolwatch::formats {

/// Whether the series under .NET's names say which pool they are of. A real .NET service has no such label.
enum class PoolLabel { on_all, only_on_our_names };

/// All that is exported of these sources, with their servers and, if that is not this one, their processes.
void add_source_metrics(Families& families, std::span<const Snapshot> snapshots, PoolLabel pool_label);
void add_process_metrics(Families& families, const ProcessStats& process, const Labels& labels = {});
void add_build_info(Families& families);
/// `total` counts all sources that have ended, and `in_trouble` has those that get a series of their own.
void add_ending_metrics(Families& families, std::uint64_t total, std::span<const Ending> in_trouble);

// The parts of add_source_metrics.

/// poolwatch's own names for a pool, its diagnosis, lanes, resources and routes.
void add_pool_metrics(Families& families, const Snapshot& snapshot);
/// .NET's names for a pool.
void add_dotnet_metrics(Families& families, const Observation& pool, const Findings& findings,
                        const Labels& labels);
/// .NET's names for its garbage collector.
void add_gc_metrics(Families& families, const GcStats& gc, const Labels& labels);
void add_http_metrics(Families& families, const HttpStats& http);

}  // namespace poolwatch::formats
