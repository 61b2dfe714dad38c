#include "file_kind.hpp"

#include "files/explain.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::files {
namespace {

using namespace std::string_view_literals;

struct Refusal {
  std::string_view opening;
  const char* message;
};

constexpr const char* is_dump =
    "it is a memory dump, which poolwatch does not read. Open it with `dotnet-dump analyze`, or record a "
    "trace with "
    "`dotnet-trace collect`";
constexpr const char* is_packed = "it is compressed, or an archive. Unpack it, and give the file inside";

constexpr Refusal refusals[]{
    {"Nettrace\0\0\0\0"sv,
     "it is in format 6 or newer, as `dotnet-trace collect-linux` writes, and poolwatch reads formats 4 and "
     "5. "
     "Record it with `dotnet-trace collect`"},
    {"\x14\0\0\0!FastSerialization"sv,
     "it is a .gcdump, or a .netperf trace of .NET Core 2. Record a trace with `dotnet-trace collect`"},
    {"MDMP"sv, is_dump},
    {"\177ELF"sv, is_dump},
    {"\xCF\xFA\xED\xFE"sv, is_dump},
    {"PK\x03\x04"sv, "it is a ZIP archive or a workbook. Unpack it, or save it as CSV"},
    {"\x1F\x8B"sv, is_packed},          // gzip
    {"BZh"sv, is_packed},               // bzip2
    {"\3757zXZ"sv, is_packed},          // xz
    {"\x28\xB5\x2F\xFD"sv, is_packed},  // zstd
    {"\x04\x22\x4D\x18"sv, is_packed},  // lz4
    {"7z\xBC\xAF"sv, is_packed},
    {"Rar!\x1A"sv, is_packed},
};

/// ETL has no signature. Its first buffer has a header of 72 bytes, and then an event with these marks.
bool is_etl(const std::filesystem::path& file, std::string_view first_bytes) {
  constexpr std::size_t marks_at = 74;
  const std::string name = text::normalized(file.filename().native());
  const std::string_view marks = first_bytes.substr(std::min(marks_at, first_bytes.size()), 2);
  return name.ends_with(".etl") || name.ends_with(".etl.zip") || marks == "\x01\xC0" || marks == "\x02\xC0";
}

bool is_tar(std::string_view first_bytes) {
  constexpr std::size_t mark_at = 257;
  return first_bytes.substr(std::min(mark_at, first_bytes.size())).starts_with("ustar");
}

}  // namespace

FileKind kind_of(const std::filesystem::path& file, std::string_view first_bytes) {
  if (first_bytes.empty()) throw FileError("it is empty");
  constexpr std::string_view trace_mark = "Nettrace\x14";
  if (first_bytes.starts_with(trace_mark) || trace_mark.starts_with(first_bytes)) return FileKind::trace;
  if (is_tar(first_bytes)) throw FileError(is_packed);
  if (is_etl(file, first_bytes)) {
    throw FileError(
        "it is an ETL file, which poolwatch does not read. Record a trace with `dotnet-trace collect`");
  }
  for (const Refusal& refusal : refusals) {
    if (first_bytes.starts_with(refusal.opening)) throw FileError(refusal.message);
  }
  return FileKind::text;
}

}  // namespace poolwatch::dotnet::files
