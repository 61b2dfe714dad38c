#include "nettrace.hpp"

#include <algorithm>

namespace poolwatch::dotnet::trace {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view stream_opening = "Nettrace\x14\0\0\0!FastSerialization.1"sv;
constexpr std::string_view object_opening = "\x05\x05\x01";
constexpr std::uint8_t end_of_object = 6;
constexpr std::uint8_t end_of_stream = 1;
constexpr std::size_t trace_bytes = 48;

void expect(bool holds, const char* otherwise) {
  if (!holds) throw FormatError(otherwise);
}

Time read_time_of_day(Bytes& trace) {
  using namespace std::chrono;
  const year_month_day date{year(std::clamp<int>(trace.at(0).u16(), 1970, 2200)), month(trace.at(2).u16()),
                            day(trace.at(6).u16())};
  trace.skip(8);
  Time time = date.ok() ? sys_days(date) : sys_days();
  for (const Duration unit : std::initializer_list<Duration>{1h, 1min, 1s, 1ms}) time += unit * trace.u16();
  return time;
}

}  // namespace

struct NettraceReader::Header {
  std::uint64_t type = 0;
  std::uint32_t sequence = 0;
  std::uint64_t writer = 0;  ///< The thread that wrote it, which need not be the one that it is about.
  std::uint64_t thread = 0;
  std::uint64_t stack = 0;
  std::uint64_t ticks = 0;
  std::uint64_t payload_bytes = 0;
  bool is_oldest = false;  ///< Of this event and all that follow.

  void advance(Bytes& block) {
    constexpr std::size_t activity_id_bytes = 16;
    const std::uint8_t present = block.u8();
    if (present & 0x01) type = block.varint();
    if (present & 0x02) {
      sequence += static_cast<std::uint32_t>(block.varint());
      writer = block.varint();
      block.varint();  // The processor.
    }
    if (type != 0) ++sequence;
    if (present & 0x04) thread = block.varint();
    if (present & 0x08) stack = block.varint();
    ticks += block.varint();
    if (present & 0x10) block.skip(activity_id_bytes);
    if (present & 0x20) block.skip(activity_id_bytes);
    is_oldest = (present & 0x40) != 0;
    if (present & 0x80) payload_bytes = block.varint();
  }
};

void NettraceReader::feed(std::string_view bytes) {
  if (is_complete_) return;
  pending_ += bytes;
  Bytes rest(pending_);
  while (!rest.empty() && !is_complete_) {
    const std::size_t used = offset_ == 0 ? read_opening(rest) : read_object(rest);
    if (used == 0) break;
    rest.skip(used);
    offset_ += used;
  }
  pending_.erase(0, pending_.size() - rest.size());
}

std::size_t NettraceReader::read_opening(Bytes bytes) {
  if (bytes.size() < stream_opening.size()) return 0;
  expect(bytes.take(stream_opening.size()) == stream_opening,
         "it does not begin as version 4 of the nettrace format does");
  return stream_opening.size();
}

std::size_t NettraceReader::read_object(Bytes bytes) {
  constexpr std::size_t longest_name = 32;
  const std::size_t available = bytes.size();
  if (bytes.at(0).u8() == end_of_stream) {
    is_complete_ = true;
    return 1;
  }

  if (available < object_opening.size() + 3 * sizeof(std::uint32_t)) return 0;
  expect(bytes.take(object_opening.size()) == object_opening, "an object does not begin with its tags");
  bytes.skip(2 * sizeof(std::uint32_t));  // Its version, and the oldest reader's.
  const std::size_t name_bytes = bytes.u32();
  expect(name_bytes <= longest_name, "an object's name is too long");
  if (bytes.size() < name_bytes + 1 + sizeof(std::uint32_t)) return 0;
  const std::string_view name = bytes.take(name_bytes);
  expect(bytes.u8() == end_of_object, "an object's name does not end with its tag");

  const bool is_block = name != "Trace";
  const std::size_t body_bytes = is_block ? bytes.u32() : trace_bytes;
  expect(body_bytes <= most_block_bytes, "a block is larger than 1 MiB");
  const std::size_t padding = is_block ? -(offset_ + available - bytes.size()) % 4 : 0;
  if (bytes.size() < padding + body_bytes + 1) return 0;
  bytes.skip(padding);
  const Bytes body(bytes.take(body_bytes));
  expect(bytes.u8() == end_of_object, "an object does not end with its tag");

  if (name == "Trace") read_trace(body);
  if (name == "MetadataBlock") read_records(body, &NettraceReader::read_metadata);
  if (name == "EventBlock") read_records(body, &NettraceReader::read_event);
  if (name == "StackBlock") read_stacks(body);
  if (name == "SPBlock") read_sequence_point(body);
  return available - bytes.size();
}

void NettraceReader::read_trace(Bytes trace) {
  constexpr std::uint64_t slowest_clock = 1000;
  constexpr std::uint64_t fastest_clock = 10'000'000'000;
  constexpr std::uint32_t most_processors = 1 << 16;
  TraceBegan began{.wall_time = read_time_of_day(trace)};
  const std::uint64_t ticks = trace.u64();
  ticks_per_second_ = trace.u64();
  expect(ticks_per_second_ >= slowest_clock && ticks_per_second_ <= fastest_clock,
         "its clock has no likely rate");
  pointer_bytes_ = trace.u32();
  expect(pointer_bytes_ == 4 || pointer_bytes_ == 8, "its pointers have neither 32 nor 64 bits");
  began.pid = trace.read<std::int32_t>();
  began.processors = static_cast<int>(std::min(trace.u32(), most_processors));
  listener_.on_begin(time_of(ticks), began);
}

Instant NettraceReader::time_of(std::uint64_t ticks) const {
  if (ticks_per_second_ != std::nano::den) {
    ticks = ticks / ticks_per_second_ * std::nano::den +
            ticks % ticks_per_second_ * std::nano::den / ticks_per_second_;
  }
  return Instant(ticks << 4 >> 4);  // Within 60 bits, so that no sum or difference of a few overflows.
}

void NettraceReader::read_records(Bytes block, void (NettraceReader::*read)(const Header&, Bytes)) {
  const Bytes block_header(block.take(block.at(0).u16()));
  expect((block_header.at(2).u16() & 1) != 0, "a block's headers are not compressed");
  for (Header header; !block.empty();) {
    header.advance(block);
    (this->*read)(header, Bytes(block.take(header.payload_bytes)));
  }
}

void NettraceReader::read_metadata(const Header& /*header*/, Bytes payload) {
  metadata_bytes_ += sizeof(EventType) + payload.size();
  expect(metadata_bytes_ <= most_metadata_bytes, "the event types take more than 8 MiB");
  EventType& type = types_[payload.u32()] = {};
  type.origin =
      static_cast<Origin>(std::ranges::find(provider_names, payload.text()) - provider_names.begin());
  type.id = payload.u32();
  type.name = payload.text();
  payload.skip(16);  // Its keywords, version and level.
  // Other providers may have fields of forms that we do not know.
  if (type.origin == Origin::counters || type.origin == Origin::hosting) type.fields = read_fields(payload);
}

void NettraceReader::read_event(const Header& header, Bytes payload) {
  const Instant time = time_of(header.ticks);
  std::uint32_t& last = last_sequence(header.writer);
  if (header.sequence > last + 1 && (last > 0 || !has_forgotten_threads_)) listener_.on_gap(time);
  last = header.sequence;
  if (header.is_oldest) listener_.on_order_mark(time);

  const auto type = types_.find(header.type);
  expect(type != types_.end(), "an event is of a type that was not announced");
  listener_.on_record({type->second, header.thread, time, header.stack, payload, pointer_bytes_});
}

void NettraceReader::read_stacks(Bytes block) {
  constexpr std::size_t bytes_for_entry = 128;
  std::uint32_t id = block.u32();
  for (std::uint32_t left = block.u32(); left > 0; --left) {
    const std::string_view bytes = block.take(block.u32());
    stack_bytes_ += bytes_for_entry + bytes.size() / pointer_bytes_ * sizeof(std::uint64_t);
    expect(stack_bytes_ <= most_stack_bytes, "the stacks take more than 64 MiB");

    auto stack = std::make_shared<RawStack>(RawStack{.hash = std::hash<std::string_view>()(bytes)});
    stack->addresses.reserve(std::min(bytes.size() / pointer_bytes_, RawStack::most_frames));
    for (Bytes addresses(bytes); !addresses.empty() && !stack->is_cut();)
      stack->addresses.push_back(pointer_bytes_ == 8 ? addresses.u64() : addresses.u32());
    stacks_[id++] = std::move(stack);
  }
}

std::shared_ptr<const RawStack> NettraceReader::stack(std::uint64_t id) const {
  const auto found = stacks_.find(id);
  return found == stacks_.end() ? nullptr : found->second;
}

void NettraceReader::read_sequence_point(Bytes block) {
  stacks_.clear();
  stack_bytes_ = 0;
  const Instant time = time_of(block.u64());
  bool has_gap = false;
  for (std::uint32_t left = block.u32(); left > 0; --left) {
    std::uint32_t& last = last_sequence(block.u64());
    const std::uint32_t written = block.u32();
    has_gap |= written > last && (last > 0 || !has_forgotten_threads_);
    last = std::max(last, written);
  }
  if (has_gap) listener_.on_gap(time);
  listener_.on_order_mark(time);
}

std::uint32_t& NettraceReader::last_sequence(std::uint64_t thread) {
  // A session of weeks sees that many threads come and go.
  if (sequences_.size() >= most_threads) {
    sequences_.clear();
    has_forgotten_threads_ = true;
  }
  return sequences_[thread];
}

}  // namespace poolwatch::dotnet::trace
