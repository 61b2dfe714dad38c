#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "trace/bytes.hpp"
#include "trace/fields.hpp"

namespace poolwatch::dotnet::trace {

inline constexpr std::string_view runtime_provider = "Microsoft-Windows-DotNETRuntime";

/// The runtime's own events have no name and no fields, and are known by their provider and id.
struct EventType {
  std::string provider{};
  std::uint32_t id = 0;
  std::string name{};
  std::vector<Field> fields{};
};

/// Valid only during the call that it is passed to. Events of different threads come in no order.
struct Event {
  const EventType& type;
  std::uint64_t thread = 0;                ///< In the pid namespace of its process.
  std::chrono::nanoseconds time{};         ///< On the monotonic clock of its process.
  std::span<const std::uint64_t> stack{};  ///< Addresses, innermost first.
  Bytes payload{};
};

/// Reads a stream in version 4 of the nettrace format, which .NET 5 to 10 write, in pieces of any size.
/// https://github.com/microsoft/perfview/blob/main/src/TraceEvent/EventPipe/NetTraceFormat_v5.md
class NettraceReader {
 public:
  // The runtime writes blocks of 100 KiB, and needs some dozens of event types for what we ask of it.
  static constexpr std::size_t most_block_bytes = std::size_t{1} << 20;
  static constexpr std::size_t most_metadata_bytes = std::size_t{1} << 20;
  static constexpr std::size_t most_threads = 1 << 16;
  static constexpr std::size_t most_stack_bytes = std::size_t{16} << 20;

  using Handler = std::function<void(const Event&)>;
  explicit NettraceReader(Handler handler) : handler_(std::move(handler)) {}

  /// Calls the handler for each event that these bytes complete. After a FormatError the reader is of no use.
  void feed(std::string_view bytes);

  /// Whether the stream's last byte has come.
  bool is_complete() const { return is_complete_; }
  /// Whether the runtime has dropped events, for want of buffer.
  bool has_gaps() const { return has_gaps_; }

 private:
  /// The header of a record. Each holds only what differs from the one before.
  struct Record;

  /// These return how many bytes they used: 0 if they need more.
  std::size_t read_opening(Bytes bytes);
  std::size_t read_object(Bytes bytes);

  void read_records(Bytes block, void (NettraceReader::*read)(const Record&, Bytes));
  void read_metadata(const Record& record, Bytes payload);
  void read_event(const Record& record, Bytes payload);
  void read_stacks(Bytes block);
  void read_sequence_point(Bytes block);
  std::uint32_t& last_sequence(std::uint64_t thread);

  Handler handler_;
  std::string pending_;
  std::uint64_t offset_ = 0;  ///< Of `pending_` in the stream.
  bool is_complete_ = false;
  bool has_gaps_ = false;

  std::unordered_map<std::uint64_t, EventType> types_;
  std::size_t metadata_bytes_ = 0;
  std::unordered_map<std::uint64_t, std::vector<std::uint64_t>> stacks_;
  std::size_t stack_bytes_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> sequences_;
};

}  // namespace poolwatch::dotnet::trace
