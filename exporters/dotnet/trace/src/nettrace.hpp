#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "fields.hpp"
#include "origin.hpp"
#include "trace/bytes.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::trace {

/// The runtime's own events have no name and no fields, and are known by their provider and id.
struct EventType {
  Origin origin = Origin::other;
  std::uint32_t id = 0;
  std::string name{};
  std::vector<Field> fields{};
};

/// An event before its payload is decoded. It is valid only during the call that it is passed to.
struct Record {
  const EventType& type;
  ThreadId thread = 0;
  Instant time{};
  std::uint64_t stack = 0;  ///< For NettraceReader::stack().
  Bytes payload{};
  std::size_t pointer_bytes = 8;
};

/// Reads versions 4 and 5 of the nettrace format, which .NET Core 3 to .NET 10 write, in pieces of any size.
/// https://github.com/microsoft/perfview/blob/main/src/TraceEvent/EventPipe/NetTraceFormat_v5.md
class NettraceReader {
 public:
  // The runtime writes blocks of 100 KiB, and forgets its stacks after each 10 MiB of events.
  static constexpr std::size_t most_block_bytes = std::size_t{1} << 20;
  static constexpr std::size_t most_metadata_bytes = std::size_t{8} << 20;
  static constexpr std::size_t most_threads = 1 << 16;
  static constexpr std::size_t most_stack_bytes = std::size_t{64} << 20;

  class Listener {
   public:
    virtual void on_begin(Instant time, const TraceBegan& began) = 0;
    virtual void on_record(const Record& record) = 0;
    /// No later record is older than this.
    virtual void on_order_mark(Instant time) = 0;
    /// The runtime has dropped events before this time, for want of buffer.
    virtual void on_gap(Instant time) = 0;

   protected:
    ~Listener() = default;
  };

  explicit NettraceReader(Listener& listener) : listener_(listener) {}

  /// Tells the listener all that these bytes complete. After a FormatError the reader is of no use.
  void feed(std::string_view bytes);

  /// Whether the stream's last byte has come.
  bool is_complete() const { return is_complete_; }
  /// Of the record that is being handled. Null if it has none.
  std::shared_ptr<const RawStack> stack(std::uint64_t id) const;

 private:
  /// Each header holds only what differs from the one before.
  struct Header;

  /// These return how many bytes they used: 0 if they need more.
  std::size_t read_opening(Bytes bytes);
  std::size_t read_object(Bytes bytes);

  void read_trace(Bytes trace);
  void read_records(Bytes block, void (NettraceReader::*read)(const Header&, Bytes));
  void read_metadata(const Header& header, Bytes payload);
  void read_event(const Header& header, Bytes payload);
  void read_stacks(Bytes block);
  void read_sequence_point(Bytes block);
  std::uint32_t& last_sequence(std::uint64_t thread);
  Instant time_of(std::uint64_t ticks) const;

  Listener& listener_;
  std::string pending_;
  std::uint64_t offset_ = 0;  ///< Of `pending_` in the stream.
  bool is_complete_ = false;
  std::uint64_t ticks_per_second_ = std::nano::den;
  std::size_t pointer_bytes_ = 8;

  std::unordered_map<std::uint64_t, EventType> types_;
  std::size_t metadata_bytes_ = 0;
  std::unordered_map<std::uint64_t, std::shared_ptr<const RawStack>> stacks_;
  std::size_t stack_bytes_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> sequences_;
  bool has_forgotten_threads_ = false;
};

}  // namespace poolwatch::dotnet::trace
