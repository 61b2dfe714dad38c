#include "loading.hpp"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include <boost/json/serialize.hpp>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "embedded.hpp"
#include "live/commands.hpp"
#include "live/root.hpp"
#include "live/settings.hpp"
#include "live/socket.hpp"
#include "loader_codes.hpp"
#include "new_file.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"
#include "trace/dotnet_json.hpp"

namespace poolwatch::dotnet::relief {
namespace {

using live::AttachError;
using live::Process;

constexpr const char* minimum_property = "System.Threading.ThreadPool.MinThreads";
constexpr std::uint32_t still_starting_code = 0x8013135B;

/// As the runtime sees it, to which a number or a boolean is text too.
std::string property_text(const std::optional<boost::json::value>& properties, std::string_view name) {
  if (!properties) return "";
  const boost::json::value& value = trace::member(*properties, name);
  return text::normalized(value.is_string() ? std::string(value.get_string())
                                            : boost::json::serialize(value));
}

AttachError forced_by(const Process& process, std::string_view setting) {
  return AttachError(
      fmt::format("the minimum of {} is fixed by {}, and nothing can change it while it runs. Restart it "
                  "with a higher one, "
                  "or set the minimum with ThreadPool.SetMinThreads instead, which relief can raise",
                  process.title(), setting));
}

AttachError cannot_load(const Process& process, std::string_view why) {
  return AttachError(fmt::format(
      "nothing can be loaded into {}: {}. For its next start, write the assembly with `poolwatch relieve "
      "--save-hook FILE`, and set DOTNET_STARTUP_HOOKS to that file. It does nothing until it is asked",
      process.title(), why));
}

AttachError switched_off(const Process& process, const OwnerSwitch& which) {
  if (which.is_variable)
    return cannot_load(process, fmt::format("its owner has forbidden that, with {}=0", which.name));
  return AttachError(
      fmt::format("the owner of {} has switched off what relief needs: {} is false in its runtimeconfig.json",
                  process.title(), which.name));
}

void require_owners_consent(const Process& process) {
  const auto properties = live::read_config_properties(process);
  for (const OwnerSwitch& one : owner_switches) {
    const bool is_off = one.is_variable ? proc::read_variable(process.pid, one.name) == "0"
                                        : property_text(properties, one.name) == "false";
    if (is_off) throw switched_off(process, one);
  }
}

AttachError explain_code(const Process& process, std::uint32_t code) {
  constexpr std::uint32_t profiler_active_code = 0x8013136A;
  constexpr std::uint32_t library_not_loaded_code = 0x8007007E;
  if (code - switched_off_code < owner_switches.size())
    return switched_off(process, owner_switches.at(code - switched_off_code));
  switch (code) {
    case profiler_active_code:
      return cannot_load(process, "another profiler is attached to it, such as a monitoring agent");
    case no_host_code:
      return cannot_load(process, "it is a self-contained single file, or has a host of its own");
    case library_not_loaded_code:
      return cannot_load(
          process,
          "it could not open our loader. It may be of another architecture, or a security policy forbids it");
    case no_thread_code: return AttachError(process.title() + " cannot start another thread");
    case still_starting_code: return AttachError(process.title() + " has not finished starting");
    default: return cannot_load(process, fmt::format("its runtime answered with error {:#x}", code));
  }
}

/// The loader goes beside the diagnostics socket, since the process can see that folder, and could write
/// there.
std::uint32_t attach_loader(const Process& process) {
  const std::filesystem::path place = live::socket_place(process).folder;
  const std::string shown = text::printable(place.native());
  const proc::Descriptor folder = live::Root(process).locate(place);
  if (!folder.is_open()) throw live::explain_unreachable(process, errno);
  if (struct statvfs mount{}; fstatvfs(folder.number(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0)
    throw cannot_load(process, fmt::format("its folder {} is mounted noexec", shown));
  try {
    const NewFile loader(folder, loader_bytes());
    return live::attach_profiler(process, place / loader.name(), assembly_bytes());
  } catch (const std::system_error& error) {
    throw cannot_load(process, fmt::format("we cannot write to its folder {} ({})", shown, error.what()));
  }
}

}  // namespace

void require_changeable_minimum(const Process& process) {
  for (const char* name :
       {"DOTNET_ThreadPool_ForceMinWorkerThreads", "COMPlus_ThreadPool_ForceMinWorkerThreads"}) {
    const std::string value = proc::read_variable(process.pid, name).value_or("");
    if (std::strtol(value.c_str(), nullptr, 16) > 0) throw forced_by(process, name);
  }
  if (std::strtol(property_text(live::read_config_properties(process), minimum_property).c_str(), nullptr,
                  0) > 0)
    throw forced_by(process, fmt::format("{} in its runtimeconfig.json", minimum_property));
}

AttachError minimum_is_forced(const Process& process) {
  return forced_by(process, fmt::format("{} or DOTNET_ThreadPool_ForceMinWorkerThreads", minimum_property));
}

void load_assembly(const Process& process) {
  require_owners_consent(process);
  std::uint32_t code = attach_loader(process);
  for (int tries = 0; code == still_starting_code && tries < 20; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    code = attach_loader(process);
  }
  if (code != loaded_code) throw explain_code(process, code);
}

}  // namespace poolwatch::dotnet::relief
