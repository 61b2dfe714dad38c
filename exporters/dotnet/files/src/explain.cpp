#include "files/explain.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "account_builder.hpp"
#include "counters_file/counters_file.hpp"
#include "file_kind.hpp"
#include "trace_file.hpp"

namespace poolwatch::dotnet::files {
namespace {

/// For a file that shows no trouble, and could not have shown all.
void doubt_health(Account& account) {
  for (Spell& spell : account.spells) {
    if (spell.verdict == Verdict::healthy) spell.verdict = Verdict::unknown;
  }
  for (Point& point : account.timeline.history) {
    if (point.verdict == Verdict::healthy) point.verdict = Verdict::unknown;
  }
  Diagnosis& worst = account.worst.findings.diagnosis;
  if (worst.verdict != Verdict::healthy) return;
  worst = {.verdict = Verdict::unknown,
           .since = worst.since,
           .summary = "Unknown: the file shows no backlog, but cannot show that there was none.",
           .advice = "Record again with `poolwatch collect`, or with `dotnet-trace collect`."};
}

Account explain_counters(const std::filesystem::path& file, std::istream& bytes) try {
  std::optional<AccountBuilder> builder;
  const auto on_tick = [&](const counters_file::CountersFile& read, Time time, const Observation& seen) {
    const std::string name = read.process_name.empty() ? file.stem().native() : read.process_name;
    if (!builder) builder.emplace(SourceInfo{name, SourceKind::dotnet, read.interval});
    builder->add(time, seen);
  };
  const counters_file::CountersFile read = counters_file::read_counters_file(bytes, on_tick);
  if (!builder) throw FileError("it holds no reading of a thread pool");
  Account account = std::move(*builder).finish();
  account.notes = read.notes;
  if (!read.can_show_health) doubt_health(account);
  return account;
} catch (const std::runtime_error& error) {
  throw FileError(error.what());
}

}  // namespace

Account explain(const std::filesystem::path& file, const ExplainOptions& options) {
  std::error_code error;
  if (!is_regular_file(file, error))
    throw FileError(error ? error.message()
                          : "it is not a regular file. Save what a pipe gives to a file first");
  std::ifstream bytes(file, std::ios::binary);
  if (!bytes) throw FileError(std::generic_category().message(errno));

  std::string first_bytes(128, '\0');
  first_bytes.resize(
      static_cast<std::size_t>(bytes.read(first_bytes.data(), std::ssize(first_bytes)).gcount()));
  if (kind_of(file, first_bytes) == FileKind::trace) return explain_trace(file, bytes, options);
  bytes.clear();
  bytes.seekg(0);
  return explain_counters(file, bytes);
}

}  // namespace poolwatch::dotnet::files
