#include "stacks/request_log.hpp"

#include <algorithm>

#include "text/text.hpp"

namespace poolwatch::dotnet {

std::vector<Provider> RequestLog::providers() { return {{"Microsoft.AspNetCore.Hosting"}}; }

void RequestLog::add(const Event& event) {
  constexpr std::size_t most_kept = 10'000;
  constexpr std::size_t longest_path = 200;
  if (event.type.name != "RequestStart") return;
  const std::string path = text_field(event.type.fields, event.payload, "path").value_or("");

  const std::scoped_lock lock(mutex_);
  if (starts_.size() == most_kept) starts_.pop_front();
  starts_.push_back({event.thread, event.time, path.substr(0, longest_path)});
}

std::optional<std::string> RequestLog::path_on(std::uint64_t thread, std::chrono::nanoseconds time) const {
  const std::scoped_lock lock(mutex_);
  const auto last = std::find_if(starts_.rbegin(), starts_.rend(), [&](const Start& start) {
    return start.thread == thread && start.time <= time;
  });
  return last == starts_.rend() ? std::nullopt : std::optional(text::valid_utf8(last->path));
}

}  // namespace poolwatch::dotnet
