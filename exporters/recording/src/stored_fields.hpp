#pragma once

#include "model/episode.hpp"

/// What the recording stores of each type, and under which key. To store one more member, add its line here.
///
/// A member may be a number, a bool, a string, a Duration, a Time, an enum that has to_string(), a type that
/// is listed here, or an optional, array, vector or shared_ptr of those. Where an older recording lacks the
/// key, the member keeps its default, so that default should mean "unknown". A released key never changes its
/// name or its meaning. These keys are independent of the API's.
namespace poolwatch::recording {

template <class T>
struct FieldsOf {};

/// For a duration that whole milliseconds would round to nothing.
template <class T>
struct InMicroseconds {
  std::optional<Duration> T::*member;
};

void list(FieldsOf<Site>, auto field) {
  field("function", &Site::function);
  field("file", &Site::file);
  field("line", &Site::line);
}

void list(FieldsOf<Place>, auto field) {
  field("lane", &Place::lane);
  field("site", &Place::site);
}

void list(FieldsOf<HolderThread>, auto field) {
  field("id", &HolderThread::id);
  field("dedicated", &HolderThread::is_dedicated);
  field("waits_for", &HolderThread::waits_for);
  field("probable", &HolderThread::is_probable);
}

void list(FieldsOf<WaitsFor>, auto field) {
  field("kind", &WaitsFor::kind);
  field("name", &WaitsFor::name);
  field("peer", &WaitsFor::peer);
  field("holder", &WaitsFor::holder);
  field("holder_thread", &WaitsFor::holder_thread);
  field("detail", &WaitsFor::detail);
  field("library_call", &WaitsFor::library_call);
}

void list(FieldsOf<Caller>, auto field) {
  field("site", &Caller::site);
  field("count", &Caller::count);
}

void list(FieldsOf<StackGroup>, auto field) {
  field("count", &StackGroup::count);
  field("lane", &StackGroup::lane);
  field("site", &StackGroup::site);
  field("waits_for", &StackGroup::waits_for);
  field("frames", &StackGroup::frames);
  field("convoy", &StackGroup::is_convoy);
  field("blocked_ms", &StackGroup::blocked_for);
  field("callers", &StackGroup::callers);
  field("work", &StackGroup::work);
  field("dedicated", &StackGroup::is_dedicated);
}

void list(FieldsOf<Stacks>, auto field) {
  field("groups", &Stacks::groups);
  field("deadlocks", &Stacks::deadlocks);
  field("taken_ms", &Stacks::taken);
}

void list(FieldsOf<Culprit>, auto field) {
  field("lane", &Culprit::lane);
  field("origin", &Culprit::origin);
  field("waits_in", &Culprit::waits_in);
  field("site", &Culprit::site);
  field("waits_for", &Culprit::waits_for);
  field("callers", &Culprit::callers);
}

/// These share one object with the fields of the episode.
void list(FieldsOf<Diagnosis>, auto field) {
  field("verdict", &Diagnosis::verdict);
  field("summary", &Diagnosis::summary);
  field("advice", &Diagnosis::advice);
  field("culprit", &Diagnosis::culprit);
  field("deadlocks", &Diagnosis::deadlocks);
}

void list(FieldsOf<Peaks>, auto field) {
  field("threads", &Peaks::threads);
  field("blocked", &Peaks::blocked);
  field("queued", &Peaks::queued);
  field("oldest_queued_ms", &Peaks::oldest_queued_age);
  field("cpu_percent", &Peaks::cpu_percent);
}

void list(FieldsOf<GcStats>, auto field) {
  field("pause_percent", &GcStats::pause_percent);
  field("longest_pause_us", InMicroseconds<GcStats>{&GcStats::longest_pause});
  field("paused_ms", &GcStats::paused);
  field("collections", &GcStats::collections);
  field("generation_bytes", &GcStats::generation_bytes);
}

void list(FieldsOf<RouteObservation>, auto field) {
  field("route", &RouteObservation::route);
  field("active", &RouteObservation::active);
  field("finished", &RouteObservation::finished);
  field("handler_ms", &RouteObservation::handler_time);
  field("finished_per_second", &RouteObservation::finished_per_second);
  field("handler_p50_us", InMicroseconds<RouteObservation>{&RouteObservation::handler_p50});
  field("handler_p99_us", InMicroseconds<RouteObservation>{&RouteObservation::handler_p99});
  field("piles_up", &RouteObservation::piles_up);
}

void list(FieldsOf<ResourceObservation::Holding>, auto field) {
  field("place", &ResourceObservation::Holding::place);
  field("count", &ResourceObservation::Holding::count);
  field("longest_ms", &ResourceObservation::Holding::longest);
}

void list(FieldsOf<ResourceObservation>, auto field) {
  field("name", &ResourceObservation::name);
  field("kind", &ResourceObservation::kind);
  field("capacity", &ResourceObservation::capacity);
  field("in_use", &ResourceObservation::in_use);
  field("waiters", &ResourceObservation::waiters);
  field("full_for_ms", &ResourceObservation::full_for);
  field("holders", &ResourceObservation::holders);
}

void list(FieldsOf<Circumstances>, auto field) {
  field("gc", &Circumstances::gc);
  field("routes", &Circumstances::routes);
  field("resources", &Circumstances::resources);
}

/// Its id, times, points and stacks have columns of their own.
void list(FieldsOf<Episode>, auto field) {
  field("ongoing", &Episode::ongoing);
  field("cut_off", &Episode::cut_off);
  field("peaks", &Episode::peaks);
  field("circumstances", &Episode::circumstances);
}

}  // namespace poolwatch::recording
