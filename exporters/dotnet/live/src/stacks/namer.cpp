#include "stacks/namer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "live/code_list.hpp"
#include "live/session.hpp"
#include "live/settings.hpp"

namespace poolwatch::dotnet::live {
Namer::Namer(const Process& process, int major_version, const LibraryCode& library_code)
    : process_(process),
      major_version_(major_version),
      memory_(process.pid, major_version),
      symbols_(module_files(process), read_authors(process), library_code) {}

void Namer::note_new_code(trace::Instant time, const trace::Method& method) {
  constexpr std::size_t most_kept = 10'000;
  const std::scoped_lock lock(mutex_);
  has_missed_new_code_ |= new_code_.size() == most_kept;
  if (has_missed_new_code_) {
    new_code_ = {};
  } else {
    new_code_.push_back({time, method.start, method.size});
  }
}

void Namer::forget_replaced_code() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(has_missed_new_code_, false)) {
    symbols_.change_code() = {};
    stubs_.clear();
  }
  for (const NewCode& code : std::exchange(new_code_, {})) {
    if (code.time < listed_at_) continue;
    symbols_.forget(code.start, code.size);
    std::erase_if(stubs_, [&](std::uint64_t address) { return address - code.start <= code.size; });
  }
}

std::vector<std::uint64_t> Namer::unknown_addresses(const Round& round) const {
  std::set<std::size_t> seen_stacks;
  std::set<std::uint64_t> unknown;
  for (const auto& [thread, sample] : round.by_thread()) {
    if (!seen_stacks.insert(sample.stack->hash).second) continue;
    for (const std::uint64_t address : sample.stack->addresses) {
      if (symbols_.code().method_at(address) == nullptr && !stubs_.contains(address)) unknown.insert(address);
    }
  }
  return {unknown.begin(), unknown.end()};
}

bool Namer::may_list(std::optional<std::int64_t> jitted_methods) const {
  return jitted_methods && *jitted_methods <= most_methods_to_list(major_version_, memory_.can_read());
}

AttachError Namer::has_no_way(std::optional<std::int64_t> jitted_methods) const {
  return AttachError(
      fmt::format("{} {} too many methods to list without stalling it, and only root or CAP_SYS_PTRACE may "
                  "read their names from its memory",
                  process_.title(), jitted_methods ? "has" : "may have"));
}

void Namer::require_a_way(std::optional<std::int64_t> jitted_methods) const {
  if (symbols_.code().empty() && !may_list(jitted_methods) && !memory_.can_read())
    throw has_no_way(jitted_methods);
}

bool Namer::learn(const Round& round, std::optional<std::int64_t> jitted_methods) {
  constexpr std::size_t most_stubs = 10'000;
  forget_replaced_code();
  if (unknown_addresses(round).empty()) return true;

  const bool can_list = may_list(jitted_methods);
  // Reading costs the process nothing. But only a list shows all its modules, and code that has no file.
  if (memory_.can_read() && (!can_list || symbols_.code().has_all_modules())) {
    read_from_memory(unknown_addresses(round));
    if (unknown_addresses(round).empty()) return true;
  }
  if (can_list && !list_all_methods()) return false;
  if (!can_list && !memory_.can_read()) throw has_no_way(jitted_methods);
  if (symbols_.code().empty()) {
    throw AttachError(process_.title() +
                      " has too many methods to list without stalling it, and is a single-file build whose "
                      "names cannot be read");
  }
  if (stubs_.size() > most_stubs) stubs_.clear();
  for (const std::uint64_t address : unknown_addresses(round)) stubs_.insert(address);
  return true;
}

void Namer::read_from_memory(const std::vector<std::uint64_t>& addresses) {
  auto [methods, modules] = memory_.read(addresses);
  trace::CodeMap& code = symbols_.change_code();
  for (trace::Module& module : modules) code.add(std::move(module));
  for (trace::Method& method : methods) code.add(std::move(method));
}

bool Namer::list_all_methods() {
  // Stopping a session waits this long for the runtime's timer, which costs the process nothing.
  constexpr std::chrono::milliseconds flush_period{100};
  const trace::Instant start = now();
  if (!rundowns_.allows(start)) return false;
  rundowns_.spend(start, flush_period / 2);  // Also if it fails.

  symbols_.change_code() = {};
  symbols_.change_code() = list_code(process_);
  rundowns_.spend(start, std::max(now() - start - flush_period, Duration()));
  listed_at_ = start;
  return true;
}

}  // namespace poolwatch::dotnet::live
