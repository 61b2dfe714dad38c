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

Account explain_counters(const std::filesystem::path& file, std::istream& bytes) try {
  std::optional<AccountBuilder> builder;
  const auto on_tick = [&](const counters_file::CountersFile& read, const counters_file::Reading& reading) {
    const std::string name = read.process_name.empty() ? file.stem().native() : read.process_name;
    if (!builder) {
      builder.emplace(SourceInfo{name, SourceKind::dotnet, read.interval},
                      "To see where the workers are, record a trace with `dotnet-trace collect`.");
    }
    builder->add_reading(reading.time, reading.pool, reading.doubt);
  };
  const counters_file::CountersFile read = counters_file::read_counters_file(bytes, on_tick);
  if (!builder) throw FileError("it holds no reading of a thread pool");
  Account account = std::move(*builder).finish();
  account.notes = read.notes;
  return account;
} catch (const std::runtime_error& error) {
  throw FileError(error.what());
}

}  // namespace

Account explain(const std::filesystem::path& file, const ExplainOptions& options) {
  std::error_code error;
  if (is_directory(file, error))
    throw FileError("it is a folder. Give the trace or the file of counters in it");
  if (!is_regular_file(file, error))
    throw FileError(error ? error.message()
                          : "it is not a regular file. Save what a pipe gives to a file first");
  std::ifstream bytes(file, std::ios::binary);
  if (!bytes) throw FileError(std::generic_category().message(errno));

  std::string first_bytes(512, '\0');
  first_bytes.resize(
      static_cast<std::size_t>(bytes.read(first_bytes.data(), std::ssize(first_bytes)).gcount()));
  if (kind_of(file, first_bytes) == FileKind::trace) return explain_trace(file, bytes, options);
  bytes.clear();
  bytes.seekg(0);
  return explain_counters(file, bytes);
}

}  // namespace poolwatch::dotnet::files
