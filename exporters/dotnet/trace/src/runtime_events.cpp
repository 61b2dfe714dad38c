#include "runtime_events.hpp"

#include <algorithm>

namespace poolwatch::dotnet::trace {
namespace {

GoalChanged read_adjustment(Bytes payload) {
  constexpr std::uint32_t most_pool_threads = 32767;
  payload.skip(sizeof(double));  // The throughput.
  const std::uint32_t goal = std::min(payload.u32(), most_pool_threads);
  const std::uint32_t reason = std::min(payload.u32(), static_cast<std::uint32_t>(GoalReason::unknown));
  return {static_cast<int>(goal), static_cast<GoalReason>(reason)};
}

bool is_of_managed_lock(Bytes payload) { return payload.empty() || payload.u8() == 0; }

LockWaitBegan read_lock_wait(const Record& record) {
  constexpr std::size_t head_bytes = 3;
  // Before .NET 8 the event names neither the lock nor its owner.
  if (record.payload.size() <= head_bytes) return {};
  Bytes payload = record.payload.at(head_bytes);
  const std::uint64_t lock = record.pointer_bytes == 8 ? payload.u64() : payload.u32();
  payload.skip(record.pointer_bytes);  // The object, which the garbage collector may move.
  return {{lock, payload.u64()}};
}

Method read_method(Bytes payload, bool has_names) {
  Method method;
  method.id = payload.u64();
  method.module = payload.u64();
  method.start = payload.u64();
  method.size = payload.u32();
  method.token = payload.u32();
  method.is_dynamic = (payload.u32() & 1) != 0;
  if (has_names) {
    method.type = payload.text();
    method.name = payload.text();
  }
  return method;
}

Method read_new_method(Bytes payload, bool has_names) {
  Method method = read_method(payload, has_names);
  method.is_new = true;
  return method;
}

IlMap read_il_map(Bytes payload, bool precedes_method) {
  IlMap map{.method = payload.u64(), .precedes_method = precedes_method};
  payload.skip(9);  // Which version of its IL, and which region of its code.
  const std::size_t count = payload.u16();
  Bytes il_offsets(payload.take(count * sizeof(std::int32_t)));
  while (!il_offsets.empty()) {
    const auto il_offset = il_offsets.read<std::int32_t>();
    const std::uint32_t native_offset = payload.u32();
    // The others are the prolog, the epilog, and code that belongs to no statement.
    if (il_offset >= 0) map.mappings.push_back({native_offset, static_cast<std::uint32_t>(il_offset)});
  }
  return map;
}

Module read_module(Bytes payload) {
  constexpr std::size_t guid_bytes = 16;
  Module module{.id = payload.u64()};
  payload.skip(16);  // Its assembly and its flags.
  module.path = payload.text();
  payload.skip_text();  // Its native image.
  if (payload.size() >= 2 + guid_bytes) module.pdb_guid = payload.at(2).take(guid_bytes);
  return module;
}

}  // namespace

std::optional<Happening> RuntimeEvents::decode(const Record& record) {
  enum : std::uint32_t {
    restart_begins = 7,
    suspension_begins = 9,
    throughput_sample = 54,
    adjustment = 55,
    limits = 59,
    lock_wait_begins = 81,
    lock_wait_ends = 91,
    method_load = 141,
    named_method_load = 143,
    compilation_begins = 145,
    module_load = 152,
    il_map = 190,
    wait_begins = 301,
    wait_ends = 302,
  };
  const Bytes& payload = record.payload;
  switch (record.type.id) {
    case suspension_begins: return begin_pause(record);
    case restart_begins: return end_pause(record);
    case throughput_sample: return ThroughputSampled{};
    case adjustment: return read_adjustment(payload);
    case limits: return LimitsSet{payload.at(0).u16(), payload.at(2).u16()};
    case lock_wait_begins:
      return is_of_managed_lock(payload) ? std::optional<Happening>(read_lock_wait(record)) : std::nullopt;
    case lock_wait_ends:
      return is_of_managed_lock(payload) ? std::optional<Happening>(LockWaitEnded{}) : std::nullopt;
    case method_load: return read_new_method(payload, false);
    case named_method_load: return read_new_method(payload, true);
    case compilation_begins: return CompilationBegan{};
    case module_load: return read_module(payload);
    case il_map: return read_il_map(payload, false);
    case wait_begins: return WaitBegan{};
    case wait_ends: return WaitEnded{};
    default: return std::nullopt;
  }
}

std::optional<Happening> RuntimeEvents::begin_pause(const Record& record) {
  enum : std::uint16_t { for_collection = 1, for_background_collection = 6 };
  const std::uint16_t reason = Bytes(record.payload).u16();
  const bool is_for_gc = reason == for_collection || reason == for_background_collection;
  if (pauses_.size() >= NettraceReader::most_threads) pauses_.clear();
  pauses_[record.thread] = {record.time, is_for_gc};
  return PauseBegan{is_for_gc};
}

std::optional<Happening> RuntimeEvents::end_pause(const Record& record) {
  // The server collector restarts the threads from one of its own, so an unmatched end is a collection's.
  auto pause = pauses_.find(record.thread);
  if (pause == pauses_.end())
    pause = std::ranges::find_if(pauses_, [](const auto& entry) { return entry.second.is_for_gc; });
  if (pause == pauses_.end()) return std::nullopt;
  const PauseEnded ended{pause->second.is_for_gc, std::max(record.time - pause->second.began, Duration())};
  pauses_.erase(pause);
  return ended;
}

std::optional<Happening> decode_rundown(const Record& record) {
  enum : std::uint32_t { method = 144, end = 146, il_map = 150, module = 154 };
  switch (record.type.id) {
    case method: return read_method(record.payload, true);
    case end: return RundownEnded{};
    case il_map: return read_il_map(record.payload, true);
    case module: return read_module(record.payload);
    default: return std::nullopt;
  }
}

}  // namespace poolwatch::dotnet::trace
