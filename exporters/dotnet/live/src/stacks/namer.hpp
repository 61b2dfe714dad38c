#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "budget.hpp"
#include "live/process.hpp"
#include "memory/code_reader.hpp"
#include "stacks/round.hpp"
#include "trace/symbols.hpp"

namespace poolwatch::dotnet::live {

/// Learns which methods the addresses on a process's stacks belong to, without stalling it. A small process
/// lists all its methods for us once. Code that is newer, and that of a large process, we read from its
/// memory.
class Namer {
 public:
  Namer(const Process& process, int major_version, const LibraryCode& library_code);

  /// Throws AttachError if no name is known and none can be learned, so that stacks would be of no use.
  void require_a_way(std::optional<std::int64_t> jitted_methods) const;
  /// Afterwards symbols() knows every address of the round that belongs to a method. False if it is too early
  /// for that. Throws AttachError if it cannot be done, or FormatError.
  bool learn(const Round& round, std::optional<std::int64_t> jitted_methods);
  trace::Symbols& symbols() { return symbols_; }

  /// The runtime has compiled a method, perhaps where unloaded code was. Any thread may call this.
  void note_new_code(trace::Instant time, const trace::Method& method);

 private:
  struct NewCode {
    trace::Instant time{};
    std::uint64_t start = 0;
    std::uint32_t size = 0;
  };

  bool may_list(std::optional<std::int64_t> jitted_methods) const;
  AttachError has_no_way(std::optional<std::int64_t> jitted_methods) const;
  void forget_replaced_code();
  std::vector<std::uint64_t> unknown_addresses(const Round& round) const;
  void read_from_memory(const std::vector<std::uint64_t>& addresses);
  bool list_all_methods();

  const Process& process_;
  const int major_version_;
  const memory::CodeReader memory_;
  trace::Symbols symbols_;
  std::set<std::uint64_t> stubs_;  ///< Addresses that belong to no method.
  trace::Instant listed_at_{};
  /// 2% of one of its processors. In the first seconds of an incident the hot methods are compiled again and
  /// again, and each time needs a rundown.
  Budget rundowns_{50, std::chrono::seconds(1)};

  std::mutex mutex_;
  std::vector<NewCode> new_code_;
  bool has_missed_new_code_ = false;
};

}  // namespace poolwatch::dotnet::live
