#include "trace/nettrace.hpp"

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

void check_trace(Bytes trace) {
  trace.skip(24);  // The time of day, and the clock at that time.
  expect(trace.u64() == std::nano::den, "the clock does not count nanoseconds");
  expect(trace.u32() == sizeof(std::uint64_t), "it is a 32-bit process");
}

}  // namespace

struct NettraceReader::Record {
  std::uint64_t type = 0;
  std::uint32_t sequence = 0;
  std::uint64_t writer = 0;  ///< The thread that wrote it, which need not be the one that it is about.
  std::uint64_t thread = 0;
  std::uint64_t stack = 0;
  std::uint64_t ticks = 0;
  std::uint64_t payload_bytes = 0;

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
  expect(bytes.take(stream_opening.size()) == stream_opening, "it is not version 4 of the nettrace format");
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

  if (name == "Trace") check_trace(body);
  if (name == "MetadataBlock") read_records(body, &NettraceReader::read_metadata);
  if (name == "EventBlock") read_records(body, &NettraceReader::read_event);
  if (name == "StackBlock") read_stacks(body);
  if (name == "SPBlock") read_sequence_point(body);
  return available - bytes.size();
}

void NettraceReader::read_records(Bytes block, void (NettraceReader::*read)(const Record&, Bytes)) {
  Bytes header(block.take(block.at(0).u16()));
  expect((header.at(2).u16() & 1) != 0, "a block's headers are not compressed");
  for (Record record; !block.empty();) {
    record.advance(block);
    (this->*read)(record, Bytes(block.take(record.payload_bytes)));
  }
}

void NettraceReader::read_metadata(const Record& /*record*/, Bytes payload) {
  metadata_bytes_ += payload.size();
  expect(metadata_bytes_ <= most_metadata_bytes, "the event types take more than 1 MiB");
  EventType& type = types_[payload.u32()];
  type.provider = payload.text();
  type.id = payload.u32();
  type.name = payload.text();
  payload.skip(16);  // Its keywords, version and level.
  type.fields = read_fields(payload);
}

void NettraceReader::read_event(const Record& record, Bytes payload) {
  std::uint32_t& last = last_sequence(record.writer);
  has_gaps_ |= record.sequence > last + 1;
  last = record.sequence;

  const auto type = types_.find(record.type);
  expect(type != types_.end(), "an event is of a type that was not announced");
  Event event{.type = type->second,
              .thread = record.thread,
              // Within 62 bits, so that no sum or difference of two overflows.
              .time = std::chrono::nanoseconds(record.ticks << 2 >> 2),
              .payload = payload};
  if (const auto stack = stacks_.find(record.stack); stack != stacks_.end()) event.stack = stack->second;
  handler_(event);
}

void NettraceReader::read_stacks(Bytes block) {
  constexpr std::size_t bytes_for_entry = 64;
  std::uint32_t id = block.u32();
  for (std::uint32_t left = block.u32(); left > 0; --left) {
    Bytes addresses(block.take(block.u32()));
    stack_bytes_ += bytes_for_entry + addresses.size();
    expect(stack_bytes_ <= most_stack_bytes, "the stacks take more than 16 MiB");
    std::vector<std::uint64_t>& stack = stacks_[id++] = {};
    while (!addresses.empty()) stack.push_back(addresses.u64());
  }
}

void NettraceReader::read_sequence_point(Bytes block) {
  stacks_.clear();
  stack_bytes_ = 0;
  block.skip(sizeof(std::uint64_t));  // Its time.
  for (std::uint32_t left = block.u32(); left > 0; --left) {
    std::uint32_t& last = last_sequence(block.u64());
    const std::uint32_t written = block.u32();
    has_gaps_ |= written > last;
    last = std::max(last, written);
  }
}

std::uint32_t& NettraceReader::last_sequence(std::uint64_t thread) {
  // A session of weeks sees that many threads come and go. To forget them may report a gap, and hides none.
  if (sequences_.size() >= most_threads) sequences_.clear();
  return sequences_[thread];
}

}  // namespace poolwatch::dotnet::trace
