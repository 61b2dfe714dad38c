#include "terminal/reporter.hpp"

#include <cstdlib>

#include "terminal/messages.hpp"

namespace poolwatch::terminal {

int report(const NoStatus& error) {
  tell_error(error.what());
  return no_status_code;
}

std::vector<std::unique_ptr<Reporter>> open_reporters(const Subject& subject, Watching watching) {
  std::vector<std::unique_ptr<Reporter>> reporters;
  if (!subject.pids.empty() || !subject.names.empty()) {
    if (!subject.urls.empty() || !subject.source.empty()) {
      throw std::invalid_argument(
          "-p and -n read a process with no daemon, so they do not go with --url or --source");
    }
    reporters.push_back(make_process_reporter(subject, watching));
    return reporters;
  }

  // In a variable, a password is not in the list of processes.
  const char* variable = std::getenv("POOLWATCH_URL");
  const std::vector<std::string> usual{variable != nullptr && *variable != '\0' ? variable : default_url};
  for (const std::string& url : subject.urls.empty() ? usual : subject.urls) {
    reporters.push_back(make_daemon_reporter(url, subject));
  }
  return reporters;
}

}  // namespace poolwatch::terminal
