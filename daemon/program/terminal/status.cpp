#include <fmt/format.h>

#include "terminal/each_source.hpp"
#include "terminal/source_status.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

int exit_code_of(const std::string& verdict) {
  if (verdict == "unknown") return no_status_code;
  return verdict == "healthy" || verdict == "compensating" ? 0 : 1;
}

}  // namespace

int run_status(const ShowOptions& options) {
  return show_each_source(options, [](Reporter& reporter, const std::string& source) {
    using text::printable;
    reporter.settle();
    const std::string body = reporter.status(source);
    const SourceStatus status = parse_status(body);
    // The summary names the culprit, the holder and any deadlock.
    return Finding{exit_code_of(status.verdict), body,
                   fmt::format("{}\n{}\n{}\n", printable(status.verdict), printable(status.summary),
                               printable(status.advice))};
  });
}

}  // namespace poolwatch::terminal
