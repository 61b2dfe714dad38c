#include "text/text.hpp"

#include <fmt/format.h>

#include "check/report.hpp"
#include "diagnosis/dotnet_cure.hpp"
#include "diagnosis/phrases.hpp"
#include "terminal/palette.hpp"
#include "text/duration.hpp"

namespace poolwatch::check {
namespace {

std::string describe(const Finding& finding, const Repository& repository) {
  constexpr std::size_t most_callers = 5;
  const std::string method = text::printable(finding.site.function);
  const terminal::Palette palette(stdout);
  std::string lines = fmt::format("{}: {}\n", palette.strong(method), headline(finding));
  if (finding.site.line > 0) {
    const std::string path = repository.path_of(finding.source_path).value_or(finding.source_path);
    const std::string place = fmt::format("{}:{}", text::printable(path), finding.site.line);
    lines = fmt::format("{}: {}, in {}\n", palette.strong(place), headline(finding), method);
  }
  for (std::size_t at = 0; at < std::min(finding.callers.size(), most_callers); ++at)
    lines += fmt::format("    called from {}\n", diagnosis::phrase(finding.callers[at].site));
  if (finding.callers.size() > most_callers)
    lines += fmt::format("    and from {} more\n", finding.callers.size() - most_callers);
  return lines + fmt::format("    {}\n", diagnosis::dotnet_cure(finding.waits_for));
}

}  // namespace

std::string accusation(WaitKind kind) {
  switch (kind) {
    case WaitKind::sleep: return "blocks a worker in a sleep";
    case WaitKind::lock: return "blocks a worker on a lock";
    case WaitKind::task: return "blocks a worker on a task";
    case WaitKind::permit: return "blocks a worker on a semaphore";
    case WaitKind::socket: return "blocks a worker on a socket";
    case WaitKind::file: return "blocks a worker on a file";
    case WaitKind::other: break;
  }
  return "blocks a worker on an event";
}

std::string headline(const Finding& finding) {
  const std::string time = text::spoken(finding.blocked);
  return fmt::format(
      "{} ({})", accusation(finding.kind()),
      finding.count == 1 ? "once, " + time : fmt::format("{} times, {} in all", finding.count, time));
}

std::string as_text(const Report& report) {
  if (report.processes == 0) return "";
  std::string lines;
  for (const Finding& finding : report.findings) lines += describe(finding, report.repository);
  lines += fmt::format("{} in {} {}{}{}.\n", text::counted(std::ssize(report.findings), "blocking call"),
                       report.processes, report.processes == 1 ? "process" : "processes",
                       report.allowed > 0 ? fmt::format(", besides {} allowed", report.allowed) : "",
                       report.gaps.empty() ? "" : ", but the evidence is incomplete");
  return lines +
         "Only calls that ran and waited can be seen: .Result on a mock's finished task, for one, cannot.\n";
}

}  // namespace poolwatch::check
