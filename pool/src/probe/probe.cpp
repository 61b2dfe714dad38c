#include "poolwatch/probe.hpp"

#include <list>
#include <mutex>
#include <stdexcept>

#include "probe/probe_state.hpp"

namespace poolwatch {
namespace {

/// Owns the state of every probe. That of an ended one is freed when a probe ends after its last job has
/// gone.
struct ProbeStates {
  std::mutex mutex;
  std::list<std::shared_ptr<detail::ProbeState>> all;
};

/// Never destroyed, since jobs may run while the process exits.
ProbeStates& probe_states() {
  static auto& states = *new ProbeStates;
  return states;
}

}  // namespace

Probe::Probe(ProbeOptions options) {
  if (options.name.empty()) throw std::invalid_argument("poolwatch: a probe needs a name");
  if (options.threads < 0) throw std::invalid_argument("poolwatch: a probe's threads must not be negative");
  state_ = std::make_shared<detail::ProbeState>(std::move(options));
  const std::lock_guard lock(probe_states().mutex);
  probe_states().all.push_back(state_);
}

Probe::~Probe() {
  state_->end();
  const std::lock_guard lock(probe_states().mutex);
  probe_states().all.remove_if([](const auto& state) { return state->has_ended() && !state->has_jobs(); });
}

const std::string& Probe::name() const { return state_->options.name; }

}  // namespace poolwatch
