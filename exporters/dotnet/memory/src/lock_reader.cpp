// Before a thread sleeps for a lock, the runtime puts a record of the wait on its stack, for debuggers. A
// stack also holds the remains of earlier calls, so a record counts only with proof that it is in use:
//   - That of a monitor (DebugBlockingItem) is linked from the runtime's Thread object during the wait.
//   - That of a System.Threading.Lock (ThreadBlockingInfo) has its pointer cleared after the wait.
#include "memory/lock_reader.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <utility>
#include <vector>

#include "proc/proc.hpp"

namespace poolwatch::dotnet::memory {
namespace {

using trace::Bytes;
using trace::FormatError;

constexpr std::size_t word_bytes = 8;

std::vector<std::uint64_t> read_words(const ProcessMemory& memory, std::uint64_t address, std::size_t size) {
  const std::string content = memory.read_up_to(address, size);
  std::vector<std::uint64_t> words;
  for (Bytes bytes(content); bytes.size() >= word_bytes;) words.push_back(bytes.u64());
  return words;
}

/// From a thread's `syscall` file: the call's number, six arguments, the stack pointer and the return
/// address.
std::optional<std::uint64_t> stack_pointer_in_futex(const std::string& system_call) {
  std::istringstream fields(system_call);
  long number = 0;
  std::uint64_t word = 0;
  fields >> number >> std::hex;
  for (int field = 0; field < 7; ++field) fields >> word;
  return fields && number == SYS_futex ? std::optional(word) : std::nullopt;
}

/// The innermost part of the stack of a thread that sleeps.
class SleepingStack {
 public:
  SleepingStack(const ProcessMemory& memory, int major_version, std::filesystem::path folder,
                std::uint64_t top)
      : memory_(memory),
        major_version_(major_version),
        folder_(std::move(folder)),
        top_(top),
        words_(read_words(memory, top, searched_bytes)) {}

  std::optional<LockWait> find_wait() {
    for (std::size_t slot = 1; slot + 2 < words_.size(); ++slot) {
      try {
        if (const auto wait = monitor_wait_at(slot)) return wait;
        if (const auto wait = lock_wait_at(slot)) return wait;
      } catch (const FormatError&) {
        continue;  // The words only looked like a record.
      }
    }
    return std::nullopt;
  }

 private:
  /// The records were 1.6 to 2 KiB from the top.
  static constexpr std::size_t searched_bytes = 4096;

  std::uint64_t address_of(std::size_t slot) const { return top_ + slot * word_bytes; }
  bool points_elsewhere(std::uint64_t word) const {
    return may_be_pointer(word) && word - top_ >= searched_bytes;
  }

  /// The record has the monitor, the AppDomain, the kind of wait and its timeout. The monitor (AwareLock) has
  /// its state, its recursion count, the runtime's own name for the owner, and the owner's thread id.
  std::optional<LockWait> monitor_wait_at(std::size_t slot) {
    constexpr std::uint32_t entering = 0;
    constexpr int waiters_shift = 6;
    const std::uint64_t monitor = words_[slot];
    const bool has_timeout = words_[slot + 2] >> 32 != 0;
    if (static_cast<std::uint32_t>(words_[slot + 2]) != entering || !has_timeout) return std::nullopt;
    if (!points_elsewhere(monitor) || !points_elsewhere(words_[slot + 1])) return std::nullopt;

    const std::string content = memory_.read_up_to(monitor, 24);
    const Bytes fields(content);
    const auto wait = contended(monitor, fields.at(0).u32(), waiters_shift, fields.at(16).u64());
    return wait && is_linked_from_thread(slot) ? wait : std::nullopt;
  }

  /// The record points to the word before it, which refers to the lock. Then come the kind and the timeout.
  std::optional<LockWait> lock_wait_at(std::size_t slot) {
    constexpr std::uint32_t lock_kind = 2;
    constexpr std::uint32_t lock_bytes = 40;
    constexpr int waiters_shift = 7;
    if (major_version_ < 9 || words_[slot] != address_of(slot - 1)) return std::nullopt;
    if (static_cast<std::uint32_t>(words_[slot + 1]) != lock_kind) return std::nullopt;

    const std::uint64_t lock = words_[slot - 1];
    const std::string content = memory_.read_up_to(lock, 24);
    const Bytes fields(content);
    const std::uint64_t type = fields.at(0).u64();
    if (memory_.read<std::uint32_t>(type + 4) != lock_bytes) return std::nullopt;
    const bool has_moved = memory_.pointer(address_of(slot - 1)) != lock;
    return has_moved ? std::nullopt
                     : contended(lock, fields.at(20).u32(), waiters_shift, fields.at(16).u32());
  }

  std::optional<LockWait> contended(std::uint64_t lock, std::uint32_t state, int waiters_shift,
                                    std::uint64_t owner) {
    constexpr std::uint64_t highest_thread_id = 1 << 22;
    const bool is_held = (state & 1) != 0;
    if (!is_held || state >> waiters_shift == 0 || owner == 0 || owner > highest_thread_id)
      return std::nullopt;
    if (owner == own_id()) return std::nullopt;
    return LockWait{lock, owner};
  }

  /// The frame that has the record also points to the Thread object, which we know by its thread id. The
  /// link's place in that object differs from version to version, so it is searched for.
  bool is_linked_from_thread(std::size_t record) {
    constexpr std::size_t frame_words = 48;
    constexpr std::size_t thread_bytes = 2048;
    const std::size_t id_at = major_version_ == 8 ? 424 : 296;
    const std::size_t end = std::min(words_.size(), record + frame_words);
    for (std::size_t slot = record - std::min(record, frame_words); slot < end; ++slot) {
      if (!points_elsewhere(words_[slot])) continue;
      const auto id = read_words(memory_, words_[slot] + id_at, word_bytes);
      if (id.empty() || id.front() != own_id()) continue;
      if (std::ranges::count(read_words(memory_, words_[slot], thread_bytes), address_of(record)) > 0)
        return true;
    }
    return false;
  }

  /// In the process's own pid namespace.
  std::uint64_t own_id() {
    if (!own_id_) {
      const auto ids = proc::numbers_after(proc::read_file(folder_ / "status").value_or(""), "NSpid:");
      if (ids.empty()) throw FormatError("the thread has ended");
      own_id_ = ids.back();
    }
    return *own_id_;
  }

  const ProcessMemory& memory_;
  int major_version_;
  std::filesystem::path folder_;
  std::uint64_t top_;
  std::vector<std::uint64_t> words_;
  std::optional<std::uint64_t> own_id_;
};

}  // namespace

LockReader::LockReader(int pid, int major_version) : pid_(pid), major_version_(major_version), memory_(pid) {}

std::optional<LockWait> LockReader::wait_of(int thread) const {
  if (!can_read()) return std::nullopt;
  const std::filesystem::path folder = proc::proc_folder(pid_) / "task" / std::to_string(thread);
  const auto system_call = proc::read_file(folder / "syscall");
  const auto top = stack_pointer_in_futex(system_call.value_or(""));
  if (!top) return std::nullopt;
  const auto wait = SleepingStack(memory_, major_version_, folder, *top).find_wait();
  // A thread that woke meanwhile has changed the stack under us.
  return wait && proc::read_file(folder / "syscall") == system_call ? wait : std::nullopt;
}

}  // namespace poolwatch::dotnet::memory
