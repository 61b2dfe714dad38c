#include "attach.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <linux/capability.h>
#include <malloc.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "admin/admin_port.hpp"
#include "http/descriptors.hpp"
#include "live/roster.hpp"
#include "relief/supervisor.hpp"
#include "server/lifecycle.hpp"
#include "startup.hpp"

namespace poolwatch::program {
namespace {

bool can_read_other_users() {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (::geteuid() == 0 || ::syscall(SYS_capget, &header, sets.data()) != 0) return true;
  return (sets[CAP_TO_INDEX(CAP_SYS_PTRACE)].effective & CAP_TO_MASK(CAP_SYS_PTRACE)) != 0;
}

/// A daemon that can read every user's processes shows them, by default, only to root and to whoever started
/// it.
AdminOptions with_default_readers(AdminOptions options, const config::Variables& environment) {
  if (!options.readers.empty() || !can_read_other_users()) return options;
  options.readers = {"user:root"};
  const auto starter = environment.find("SUDO_UID");
  if (starter != environment.end() && !starter->second.empty())
    options.readers.push_back("user:" + starter->second);
  return options;
}

std::jthread repeat_every(Duration period, std::function<void()> job) {
  return std::jthread([period, job = std::move(job)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) job();
  });
}

class AttachDaemon {
 public:
  explicit AttachDaemon(config::Sources sources) : sources_(std::move(sources)) {}

  int run() {
    log_warnings(started_with_);
    if (started_with_.attach.interval != std::chrono::seconds(1) || started_with_.attach.meters) {
      log_.write(LogLevel::warn,
                 "with --interval or --meters, a tool that reads the same counters later may be refused");
    }
    serving::raise_descriptor_limit();
    lifecycle_.handle_signals();
    scan();  // First, so that a port that answers has its sources.
    port_.open();
    log_.write(LogLevel::info, "admin " + port_.url());
    const std::jthread scanner = repeat_every(std::chrono::seconds(1), [this] { scan(); });
    // Otherwise malloc keeps what an incident, or a source that has ended, once needed.
    const std::jthread trimmer = repeat_every(std::chrono::seconds(5), [] { ::malloc_trim(0); });
    std::jthread reliever;
    if (started_with_.attach.relief != ReliefMode::never)
      reliever = repeat_every(std::chrono::milliseconds(500), [this] { tend_relief(); });
    startup_.finish();

    while (lifecycle_.wait() == serving::Lifecycle::Wish::reload) {
      reload_files();
      reload_settings();
    }
    reliever = {};
    // The end of relief is recorded with the next sample.
    if (relief_->close()) std::this_thread::sleep_for(std::chrono::milliseconds(1300));
    return 0;
  }

 private:
  void tend_relief() try {
    std::vector<Snapshot> snapshots;
    for (const auto& sampler : port_.sources().samplers()) snapshots.push_back(sampler->last_snapshot());
    relief_->tend(snapshots);
  } catch (const std::exception& error) {
    log_.write(LogLevel::error, fmt::format("cannot steer relief just now: {}", error.what()));
  }

  serving::ReliefControl relief_control() const {
    using dotnet::relief::Supervisor;
    return {started_with_.attach.relief, std::bind_front(&Supervisor::start, relief_),
            std::bind_front(&Supervisor::end, relief_)};
  }

  void scan() try {
    const dotnet::live::Roster::Update update = roster_.scan();
    for (const std::string& message : update.messages) log_.write(LogLevel::info, message);
    std::erase_if(unwatched_, [&](const auto& source) { return !failure_to_watch(source); });
    for (const auto& source : update.sources) {
      const std::optional<std::string> failure = failure_to_watch(source);
      if (!failure) continue;
      log_.write(LogLevel::error, fmt::format("cannot watch {}: {}. It is tried again each second",
                                              source->info().name, *failure));
      unwatched_.push_back(source);
    }
    port_.sources().samplers();  // Lets go of those that have ended, also if nobody scrapes.
  } catch (const std::exception& error) {
    log_.write(LogLevel::error, fmt::format("cannot look for processes just now: {}", error.what()));
  }

  /// It fails, for one, while a starved service has taken all the threads of our cgroup.
  std::optional<std::string> failure_to_watch(const std::shared_ptr<Source>& source) try {
    port_.sources().add(source);
    return std::nullopt;
  } catch (const std::exception& error) {
    return error.what();
  }

  void reload_files() try { port_.reload_files(); } catch (const std::exception& error) {
    log_.write(LogLevel::error,
               fmt::format("a file is bad, so what it held before stays in force: {}", error.what()));
  }

  void reload_settings() try {
    const config::AttachConfig next = config::load_attach(sources_);
    port_.set_limits(next.admin.limits);
    log_.set_level(next.admin.log_level);
    log_warnings(next);
    if (const auto names = config::changes_needing_restart(started_with_, next); !names.empty()) {
      log_.write(LogLevel::warn, fmt::format("a restart is needed to change {}", fmt::join(names, ", ")));
    }
    log_.write(LogLevel::info, "reloaded");
  } catch (const std::exception& error) {
    log_.write(LogLevel::error, fmt::format("reload failed, nothing changed: {}", error.what()));
  }

  void log_warnings(const config::AttachConfig& loaded) {
    for (const std::string& warning : loaded.warnings) log_.write(LogLevel::warn, warning);
  }

  const Startup startup_;
  const config::Sources sources_;
  const config::AttachConfig started_with_ = config::load_attach(sources_);
  dotnet::live::Roster roster_{{started_with_.attach.pids, started_with_.attach.names},
                               {.interval = started_with_.attach.interval,
                                .keeps_meters = started_with_.attach.meters,
                                .library_code = {started_with_.admin.library_code}},
                               started_with_.admin.state_dir};
  std::vector<std::shared_ptr<Source>> unwatched_;
  serving::Log log_{started_with_.admin.log_level, started_with_.admin.log_format};
  serving::Lifecycle lifecycle_{log_};
  /// It is shared with a request that is still being carried out when the port closes.
  const std::shared_ptr<dotnet::relief::Supervisor> relief_ = std::make_shared<dotnet::relief::Supervisor>(
      started_with_.attach.relief, [this](bool is_warning, const std::string& message) {
        log_.write(is_warning ? LogLevel::warn : LogLevel::info, message);
      });
  serving::AdminPort port_{with_default_readers(started_with_.admin, sources_.environment),
                           log_,
                           {.is_draining = [this] { return lifecycle_.is_stopping(); },
                            .exports_own_process = false,
                            .relief = relief_control()}};
};

}  // namespace

int attach(const config::Sources& sources) {
  // Each source has threads of its own, which mostly sleep. With a heap for each, as malloc would give them,
  // free memory is neither shared nor returned.
  ::mallopt(M_ARENA_MAX, 1);
  return AttachDaemon(sources).run();
}

}  // namespace poolwatch::program
