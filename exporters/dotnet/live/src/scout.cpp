#include "scout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/crc.hpp>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "identity/service_version.hpp"
#include "live/socket.hpp"
#include "proc/proc.hpp"
#include "process/discovery.hpp"

namespace poolwatch::dotnet::live {

using namespace std::chrono_literals;

Instance Instance::of(Process process) {
  Whereabouts whereabouts = Whereabouts::of(process);
  whereabouts.identity.version = read_service_version(process);
  std::error_code hidden;
  const std::string facts =
      fmt::format("{}\n{}{}\n{}\n{}", process.user_id(), systemd_service_of(process.pid), whereabouts.pod_uid,
                  read_symlink(proc::proc_folder(process.pid) / "cwd", hidden).native(),
                  fmt::join(process.arguments, "\n"));
  boost::crc_32_type hash;
  hash.process_bytes(facts.data(), facts.size());
  return {std::move(process), fmt::format("{:08x}", hash.checksum()), std::move(whereabouts)};
}

std::string Instance::base_name() const {
  if (!whereabouts.is_named_pod()) return process.name;
  const Identity& identity = whereabouts.identity;
  return fmt::format("{}/{}/{}{}{}", identity.pod_namespace, identity.pod, identity.container,
                     identity.container.empty() ? "" : "/", process.name);
}

Scout::Finding Scout::inspect(int pid, const std::vector<std::string>& names) try {
  Process process = Process::with_pid(pid);
  const auto is_its = [&](const std::string& name) { return process.has_name(name); };
  if (!(names.empty() || std::ranges::any_of(names, is_its)) || !has_runtime(process)) return {};
  // One that was asked for is listed with its error. Any other would only keep `status` at "unknown".
  if (!names.empty() || locate_socket(process).is_open()) return {Instance::of(std::move(process))};
  return {.why_unreachable = explain_unreachable(process, errno).what()};
} catch (const AttachError&) {
  return {};  // It has just ended.
}

void Scout::begin_look(int pid, Candidate& candidate) {
  // Processes that hang cost only their own user's other processes.
  constexpr int most_hung_for_each_user = 16;
  candidate.user = Process{.pid = pid}.user_id();
  const auto is_hung = [&](const auto& other) {
    return other.second.finding.valid() && other.second.user == candidate.user;
  };
  if (std::ranges::count_if(candidates_, is_hung) >= most_hung_for_each_user) return;

  std::packaged_task look([pid, names = names_] { return inspect(pid, names); });
  std::future<Finding> finding = look.get_future();
  try {
    std::thread(std::move(look)).detach();
  } catch (const std::system_error&) {
    return;  // A starved service may have taken all the threads of our cgroup. The next scan tries again.
  }
  finding.wait_for(100ms);
  candidate.finding = std::move(finding);
}

void Scout::end_look(Candidate& candidate, trace::Instant now, Found& found) {
  Finding finding = candidate.finding.get();
  if (finding.wanted) found.instances.push_back(*std::move(finding.wanted));
  const bool may_be_starting = candidate.gap == Duration();
  if (!finding.why_unreachable.empty() && !may_be_starting && !candidate.is_reported) {
    candidate.is_reported = true;
    found.messages.push_back(std::move(finding.why_unreachable));
  }
  candidate.gap = std::clamp<Duration>(2 * candidate.gap, 500ms, 16s);
  candidate.due = now + candidate.gap;
}

Scout::Found Scout::scan(trace::Instant now, const std::set<int>& watched_pids) {
  Found found;
  std::set<int> pids;
  for (const int pid : proc::list_ids("/proc")) {
    if (watched_pids.contains(pid) || !has_several_threads(pid)) continue;
    pids.insert(pid);
    Candidate& candidate = candidates_[pid];
    if (!candidate.finding.valid() && now >= candidate.due) begin_look(pid, candidate);
    if (candidate.finding.valid() && candidate.finding.wait_for(0s) == std::future_status::ready)
      end_look(candidate, now, found);
  }
  std::erase_if(candidates_, [&](const auto& entry) { return !pids.contains(entry.first); });
  return found;
}

}  // namespace poolwatch::dotnet::live
