#include "stacks/stack_reader.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>

#include "stacks/debug_info.hpp"
#include "stacks/frames.hpp"
#include "stacks/modules.hpp"
#include "stacks/stack_copy.hpp"
#include "stacks/unwinder.hpp"

namespace poolwatch::native {

/// All that is known of one set of modules.
class StackReader::Session {
 public:
  explicit Session(std::uint64_t& addresses_named) : addresses_named_(addresses_named) {}

  bool is_current() const { return modules_.are_current(); }

  std::shared_ptr<const CallStack> read(const SystemCall& call, const LibraryCode& library_code) {
    StackCopy stack(call);
    // Most workers have a stack that was seen before. It is the same if the return addresses and their depths
    // are.
    const auto is_on_stack = [&](const Walk::Call& made) {
      return stack.word_at(stack.top + made.depth) == made.returns_to;
    };
    const auto [first, last] = known_stacks_.equal_range(call.program_counter);
    for (auto known = first; known != last; ++known) {
      if (known->second.library_code != library_code) continue;
      if (std::ranges::all_of(known->second.walk.calls, is_on_stack)) return known->second.named;
    }

    Walk walk = unwinder_.walk(stack);
    auto named = std::make_shared<const CallStack>(name(call.program_counter, walk, library_code));
    if (known_stacks_.size() == most_known_stacks) known_stacks_.clear();
    if (walk.is_complete)
      known_stacks_.emplace(call.program_counter, KnownStack{std::move(walk), library_code, named});
    return named;
  }

 private:
  struct KnownStack {
    Walk walk;
    LibraryCode library_code;  ///< Sources share this reader, and each may have its own.
    std::shared_ptr<const CallStack> named;
  };

  /// Recursion can make any number of different stacks. Each takes about 5 KiB.
  static constexpr std::size_t most_known_stacks = 512;
  /// Of the frames outside the user's own.
  static constexpr std::size_t most_callers_kept = 48;

  CallStack name(MemoryAddress program_counter, const Walk& walk, const LibraryCode& library_code) {
    CallStack stack;
    Ownership surest = Ownership::library;
    const auto add = [&](MemoryAddress next_instruction) {
      // The instruction after a call may belong to another line, or to another function.
      for (const Frame& frame : frames_of(next_instruction - 1)) {
        if (frame.ownership > surest && !is_others_code(frame, library_code)) {
          surest = frame.ownership;
          stack.users_frame = stack.frames.size();
        }
        stack.frames.push_back(frame.site);
      }
    };
    add(program_counter);
    for (const Walk::Call& call : walk.calls) add(call.returns_to);

    if (surest == Ownership::library) stack.users_frame = stack.frames.size();
    stack.frames.resize(std::min(stack.frames.size(), stack.users_frame + 1 + most_callers_kept));
    stack.frames.shrink_to_fit();
    return stack;
  }

  bool is_others_code(const Frame& frame, const LibraryCode& library_code) {
    if (library_code.contains(frame.path, frame.site.function)) return true;
    if (!is_vendored(frame.path)) return false;
    // Finding main() searches the symbol table, so it is put off until it can matter.
    if (!path_of_main_) path_of_main_ = find_path_of_main(modules_, debug_info_);
    return is_vendored(frame.path, *path_of_main_);
  }

  const std::vector<Frame>& frames_of(MemoryAddress address) {
    if (const auto known = frames_.find(address); known != frames_.end()) return known->second;
    ++addresses_named_;
    return frames_.emplace(address, frames_at(address, modules_, debug_info_)).first->second;
  }

  std::uint64_t& addresses_named_;
  Modules modules_;
  Unwinder unwinder_{modules_};
  DebugInfo debug_info_;
  std::optional<std::string> path_of_main_;
  std::unordered_map<MemoryAddress, std::vector<Frame>> frames_;
  std::multimap<MemoryAddress, KnownStack> known_stacks_;  ///< By program counter.
};

std::shared_ptr<StackReader> StackReader::shared() {
  static std::mutex mutex;
  static std::weak_ptr<StackReader> in_use;
  const std::lock_guard lock(mutex);
  auto reader = in_use.lock();
  if (!reader) in_use = reader = std::make_shared<StackReader>();
  return reader;
}

StackReader::StackReader() = default;
StackReader::~StackReader() = default;

std::shared_ptr<const CallStack> StackReader::read(const SystemCall& call, const LibraryCode& library_code) {
  const std::lock_guard lock(mutex_);
  if (!session_) session_ = std::make_unique<Session>(addresses_named_);
  return session_->read(call, library_code);
}

void StackReader::refresh() {
  const std::lock_guard lock(mutex_);
  // A new session, and not a new report: that would take libdw's own mappings of the files for modules.
  if (session_ && !session_->is_current()) session_.reset();
}

std::uint64_t StackReader::addresses_named() const {
  const std::lock_guard lock(mutex_);
  return addresses_named_;
}

}  // namespace poolwatch::native
