// The members of Symbols that find, in the IL, a method of the user's that has left no frame.
#include <algorithm>
#include <set>

#include "names.hpp"
#include "trace/assembly.hpp"
#include "trace/symbols.hpp"

namespace poolwatch::dotnet::trace {
namespace {

constexpr const char* any_callee = "*";

/// Whether this call in the IL can be what put that frame on the stack. The short methods by which a task is
/// waited for are inlined too, and the IL has no name for a generic type.
bool leads_to(const Call& call, std::string_view frame) {
  if (frame == any_callee || call.callee == frame) return true;
  const bool waits_for_task = frame.starts_with("Task.InternalWait") ||
                              frame.starts_with("Task.GetResultCore") || frame.starts_with("Task.Wait") ||
                              frame.starts_with("TaskAwaiter.Handle");
  return waits_for_task && (call.callee == ".get_Result" || call.callee.ends_with(".GetResult") ||
                            call.callee.starts_with("Task.Wait"));
}

bool is_users_or_package(const Frame& frame) { return frame.author >= Author::package; }

}  // namespace

Frames Symbols::hidden_callers(const Module& module, const ChooseMethods& choose,
                               const std::string& callee) try {
  const OpenFiles& files = files_of(module);
  if (files.assembly.empty()) return {};
  const Assembly assembly(files.assembly);
  Frames sites;
  for (const Call& call : assembly.hidden_calls(choose(assembly))) {
    if (!leads_to(call, callee)) continue;
    const MethodName name = assembly.name_of(call.method);
    Frame frame{.site = {source_name(name.type, name.name)},
                .author = Author::user,
                .assembly = std::string(file_name_of(module.path))};
    frame.source_path = add_line(frame.site, files, call.method, call.il_offset);
    frame.has_source = frame.site.line > 0;
    if (std::ranges::count(sites, frame.site, &Frame::site) == 0) sites.push_back(std::move(frame));
    if (sites.size() > 1) break;  // None of them is certain then.
  }
  return sites;
} catch (const FormatError&) {
  return Frames(2);  // Any of its methods may be the one.
}

Frames Symbols::hidden_callers(const ChooseMethods& choose, const std::string& callee) {
  Frames sites;
  std::set<std::string> searched;
  for (const auto& [id, module] : code_.modules()) {
    if (sites.size() > 1 || authors_.of(module.path) != Author::user) continue;
    // One file may be here twice: from a rundown, and from the memory of the process.
    if (!searched.insert(std::string(file_name_of(module.path))).second) continue;
    std::ranges::copy(hidden_callers(module, choose, callee), std::back_inserter(sites));
    open_files_.erase(id);
  }
  return sites;
}

std::optional<Frame> Symbols::handler_of(const std::string& route, const std::string& callee) {
  Frames handlers;
  const auto of_route = [&](const Assembly& assembly) {
    std::vector<std::uint32_t> methods;
    for (const RouteHandler& handler : assembly.routes()) {
      if (handler.route != normal_route(route)) continue;
      const MethodName name = assembly.name_of(handler.token);
      handlers.push_back({.site = {source_name(name.type, name.name)}, .author = Author::user});
      methods.push_back(handler.token);
    }
    return methods;
  };
  const Frames callers = hidden_callers(of_route, callee);
  if (callers.size() == 1) return callers.front();
  if (handlers.size() != 1) return std::nullopt;
  // The callee may be an override, or have been inlined too. Its line is known if all calls share one.
  const Frames lines = hidden_callers(of_route, any_callee);
  return lines.size() == 1 ? lines.front() : handlers.front();
}

std::set<std::string> Symbols::routes() {
  std::set<std::string> routes;
  for (const auto& [id, module] : code_.modules()) {
    if (authors_.of(module.path) != Author::user) continue;
    try {
      for (const RouteHandler& handler : Assembly(files_of(module).assembly).routes())
        routes.insert(handler.route);
    } catch (const FormatError&) {
      // A missing or damaged file shows none.
    }
    open_files_.erase(id);
  }
  return routes;
}

void Symbols::restore_hidden_frame(Frames& frames, const std::vector<const Method*>& methods) {
  const auto caller = std::ranges::find_if(frames, [](const Frame& frame) {
    const std::string& function = frame.site.function;
    return is_users_or_package(frame) || function.starts_with("lambda_method") ||
           function.starts_with("Parallel.For");
  });
  if (caller == frames.begin() || caller == frames.end() || is_users_or_package(*caller)) return;
  const std::string callee = std::prev(caller)->site.function;

  Frames sites;
  if (caller->author == Author::generated) {
    // A handler that was inlined. Unless all modules are known, the true one may be in another.
    const bool serves_request = std::any_of(
        caller, frames.end(), [](const Frame& frame) { return frame.author == Author::web_framework; });
    if (!serves_request || !code_.has_all_modules()) return;
    const auto [entry, is_new] = handlers_by_callee_.try_emplace(callee);
    if (is_new) entry->second = hidden_callers(&Assembly::handlers, callee);
    sites = entry->second;
  } else if (const auto owner = std::find_if(caller, frames.end(), is_users_or_package);
             owner != frames.end()) {
    // The body of a loop, which ended in a jump to its last callee.
    const Method& method = *methods[static_cast<std::size_t>(owner - frames.begin())];
    const auto its_lambdas = [&](const Assembly& assembly) { return assembly.lambdas_in(method.token); };
    if (const Module* module = code_.module_of(method)) sites = hidden_callers(*module, its_lambdas, callee);
  }
  if (sites.size() == 1) frames.insert(caller, sites.front());
}

}  // namespace poolwatch::dotnet::trace
