#include "live/code_list.hpp"

#include <memory>
#include <thread>

#include "counter_feed.hpp"
#include "live/root.hpp"
#include "live/session.hpp"
#include "trace/pdb.hpp"

namespace poolwatch::dotnet::live {

trace::ModuleFiles module_files(const Process& process) {
  const auto read = [root = std::make_shared<const Root>(process)](const std::filesystem::path& path) {
    return root->read(path, trace::most_pdb_bytes);
  };
  return {.pdb =
              [read](const trace::Module& module) {
                return read(std::filesystem::path(module.path).replace_extension(".pdb"));
              },
          .assembly = [read](const trace::Module& module) { return read(module.path); }};
}

std::optional<std::int64_t> count_jitted_methods(const Process& process, int major_version) {
  using namespace std::chrono_literals;
  const WatchOptions options;
  Inbox inbox;
  CounterFeed feed(process, major_version, options, inbox);
  for (const trace::Instant deadline = now() + 10s; now() < deadline; feed.keep_up(false)) {
    std::this_thread::sleep_for(100ms);
    for (const trace::Event& event : inbox.take()) {
      const auto* read = event.as<trace::CounterRead>();
      if (read != nullptr && read->counter == trace::Counter::jitted_methods)
        return static_cast<std::int64_t>(read->value);
    }
  }
  return std::nullopt;
}

// While the runtime lists its methods, no thread can compile one. That takes about 4 microseconds a method
// before .NET 10, and ever more beyond 20,000. A long list also takes much of our memory.
std::int64_t most_methods_to_list(int major_version, bool has_another_way) {
  return major_version < 10 || has_another_way ? 15'000 : 100'000;
}

trace::CodeMap list_code(const Process& process) {
  trace::CodeMap code;
  bool is_whole = true;
  Session(process, Purpose::rundown, {trace::no_events()}, [&](trace::Event event) {
    is_whole &= event.as<trace::EventsLost>() == nullptr;
    code.add(std::move(event));
  }).stop();
  if (!is_whole) throw AttachError(process.title() + " did not list all of its methods");
  return code;
}

}  // namespace poolwatch::dotnet::live
