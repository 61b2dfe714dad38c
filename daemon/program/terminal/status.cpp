#include <fmt/core.h>

#include "terminal/commands.hpp"
#include "terminal/daemon_status.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {

int run_status(const StatusOptions& options) try {
  using exporters::printable;
  const DaemonStatus status = fetch_status(status_url(options.url));
  if (options.json) {
    fmt::print("{}\n", printable(status.json));
  } else {
    fmt::print("{}\n{}\n{}\n", printable(status.verdict), printable(status.summary),
               printable(status.advice));
  }
  return status.verdict == "healthy" || status.verdict == "compensating" ? 0 : 1;
} catch (const NoStatus& error) {
  return report(error);
}

}  // namespace poolwatch::terminal
