#include "identity/service_version.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <deque>

#include "live/settings.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"
#include "trace/assembly.hpp"

namespace poolwatch::dotnet::live {
namespace {

/// The process chooses the text, and it is shown to all who read the metrics.
bool is_version(std::string_view text) {
  constexpr std::size_t longest = 100;
  const auto is_allowed = [](unsigned char letter) {
    return (letter < 0x80 && std::isalnum(letter) != 0) || letter == '.' || letter == '_' || letter == '+' ||
           letter == '-';
  };
  return !text.empty() && text.size() <= longest && std::ranges::all_of(text, is_allowed);
}

std::string version_in_attributes(int pid) {
  const std::string attributes = proc::read_variable(pid, "OTEL_RESOURCE_ATTRIBUTES").value_or("");
  for (const std::string_view attribute : text::split(attributes, ',')) {
    const std::vector<std::string_view> sides = text::split(attribute, '=');
    if (sides.size() == 2 && text::trimmed(sides[0]) == "service.version") return text::trimmed(sides[1]);
  }
  return "";
}

/// An assembly may have many megabytes, so only the parts that are needed are read.
std::string version_in_assembly(const Process& process) try {
  const proc::Descriptor file = open_entry_assembly(process);
  struct stat status {};
  if (fstat(file.number(), &status) != 0) return "";
  std::deque<std::string> parts;
  std::size_t bytes_left = std::size_t{4} << 20;
  const auto fetch = [&](std::uint64_t offset, std::size_t count) -> std::string_view {
    if (count > bytes_left) throw trace::FormatError("too much of the assembly is needed");
    bytes_left -= count;
    std::string& part = parts.emplace_back(count, '\0');
    if (pread(file.number(), part.data(), count, static_cast<off_t>(offset)) != static_cast<ssize_t>(count))
      throw trace::FormatError("the assembly cannot be read");
    return part;
  };
  const trace::Region whole(fetch, static_cast<std::uint64_t>(status.st_size));
  return trace::Assembly(trace::PeImage(whole)).informational_version();
} catch (const trace::FormatError&) {
  return "";
}

}  // namespace

std::string read_service_version(const Process& process) {
  std::string version = version_in_attributes(process.pid);
  if (!is_version(version)) version = proc::read_variable(process.pid, "DD_VERSION").value_or("");
  if (!is_version(version)) version = version_in_assembly(process);
  return is_version(version) ? version : "";
}

}  // namespace poolwatch::dotnet::live
