#include "terminal/descriptions.hpp"
#include "terminal/each_source.hpp"

namespace poolwatch::terminal {

int run_status(const ShowOptions& options) {
  return show_each_source(options, [](Reporter& reporter, const std::string& source) {
    reporter.settle();
    const auto [status, json] = reporter.status(source);
    return Finding{exit_code_of(status.diagnosis.verdict), json, describe(status.diagnosis, Palette(stdout))};
  });
}

int run_stacks(const ShowOptions& options) {
  return show_each_source(options, [](Reporter& reporter, const std::string& source) {
    const auto [stacks, json] = reporter.stacks(source);
    return Finding{0, json, describe(stacks, Palette(stdout))};
  });
}

}  // namespace poolwatch::terminal
