// A library that poses as a profiler for just long enough to load our assembly, whose bytes are the client
// data of the AttachProfiler command. A failure here is an error code. The runtime's other way to run code,
// the ApplyStartupHook command, aborts .NET 9 and 10 on any failure, and is never used.
//
// It runs inside the user's process, with only that process's libc. The interfaces are those of the runtime's
// corprof.idl, hostfxr.h and coreclr_delegates.h.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <strings.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "loader_codes.hpp"

namespace poolwatch::dotnet::relief {
namespace {

using Result = std::uint32_t;
constexpr Result ok = 0;

struct Job {
  const void* assembly;
  std::uint32_t size;
  Result result;
};

/// The runtime's host, which a self-contained single file does not have as a library.
void* open_host() {
  const char* path = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* found) {
        const char* name = library->dlpi_name != nullptr ? std::strrchr(library->dlpi_name, '/') : nullptr;
        if (name == nullptr || std::strcmp(name, "/libhostfxr.so") != 0) return 0;
        *static_cast<const char**>(found) = library->dlpi_name;
        return 1;
      },
      static_cast<void*>(&path));
  return path != nullptr ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
}

// To each of the host's functions, a null handle stands for the running program.
using GetProperty = Result (*)(void* handle, const char* name, const char** value);
using GetDelegate = Result (*)(void* handle, int kind, void* delegate);

/// poolwatch has looked already, but cannot always read what the process started with.
Result check_switches(GetProperty get_property) {
  Result code = switched_off_code;
  for (const OwnerSwitch& one : owner_switches) {
    const char* value = nullptr;
    if (one.is_variable) {
      value = std::getenv(one.name);
    } else {
      get_property(nullptr, one.name, &value);
    }
    if (value != nullptr && strcasecmp(value, one.is_variable ? "0" : "false") == 0) return code;
    ++code;
  }
  return ok;
}

Result load_assembly(void* host, const Job& job) {
  constexpr int get_function_pointer_kind = 6;
  constexpr int load_assembly_bytes_kind = 8;
  const auto get_property = reinterpret_cast<GetProperty>(dlsym(host, "hostfxr_get_runtime_property_value"));
  const auto get_delegate = reinterpret_cast<GetDelegate>(dlsym(host, "hostfxr_get_runtime_delegate"));
  if (get_property == nullptr || get_delegate == nullptr) return no_host_code;

  Result (*load_bytes)(const void*, std::size_t, const void*, std::size_t, void*, void*) = nullptr;
  Result (*get_function)(const char*, const char*, const char*, void*, void*, void*) = nullptr;
  Result (*entry)(void*, std::int32_t) = nullptr;
  Result result = check_switches(get_property);
  if (result == ok) result = get_delegate(nullptr, load_assembly_bytes_kind, static_cast<void*>(&load_bytes));
  if (result == ok)
    result = get_delegate(nullptr, get_function_pointer_kind, static_cast<void*>(&get_function));
  if (result == ok) result = load_bytes(job.assembly, job.size, nullptr, 0, nullptr, nullptr);
  if (result == ok)
    result = get_function("StartupHook, " ASSEMBLY_NAME, "Load", nullptr, nullptr, nullptr,
                          static_cast<void*>(&entry));
  return result == ok ? entry(nullptr, 0) : result;
}

void* run_job(void* argument) {
  Job& job = *static_cast<Job*>(argument);
  if (void* host = open_host()) {
    job.result = load_assembly(host, job);
    dlclose(host);
  }
  return nullptr;
}

/// Managed code may not run on a thread that is in a profiler's callback, so it gets a thread of its own.
Result initialize_for_attach(void* /*self*/, void* /*info*/, const void* client_data, std::uint32_t size) {
  constexpr Result failure_bit = 0x80000000;
  Job job{client_data, size, no_host_code};
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, run_job, &job) != 0) return no_thread_code;
  pthread_join(thread, nullptr);
  // Any code of success would leave us attached as the profiler.
  return job.result == ok ? loaded_code : job.result | failure_bit;
}

// Two COM objects, each a pointer to its table of methods. Both are static, and count no references.

Result do_nothing() { return ok; }

Result query_factory(void* self, const void* /*id*/, void** found) {
  *found = self;
  return ok;
}

/// The table ends with ICorProfilerCallback3, so later versions of the interface must be refused.
Result query_profiler(void* self, const std::uint32_t* id, void** found) {
  constexpr Result no_interface = 0x80004002;
  // The first words of the ids of IUnknown and of ICorProfilerCallback 1 to 3.
  const bool is_known = *id == 0 || *id == 0x176FBED1 || *id == 0x8A8CC829 || *id == 0x4FD2ED52;
  *found = is_known ? self : nullptr;
  return is_known ? ok : no_interface;
}

std::array<void*, 83> profiler_methods;
void* profiler = nullptr;

Result create_profiler(void* /*self*/, void* /*outer*/, const std::uint32_t* id, void** found) {
  constexpr std::size_t initialize_for_attach_slot = 80;
  for (void*& method : profiler_methods) method = reinterpret_cast<void*>(do_nothing);
  profiler_methods[0] = reinterpret_cast<void*>(query_profiler);
  profiler_methods[initialize_for_attach_slot] = reinterpret_cast<void*>(initialize_for_attach);
  profiler = static_cast<void*>(profiler_methods.data());
  return query_profiler(static_cast<void*>(&profiler), id, found);
}

constexpr struct {
  decltype(&query_factory) query_interface = query_factory;
  decltype(&do_nothing) add_reference = do_nothing;
  decltype(&do_nothing) release = do_nothing;
  decltype(&create_profiler) create_instance = create_profiler;
  decltype(&do_nothing) lock_server = do_nothing;
} factory_methods;
const void* factory = &factory_methods;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): COM fixes this name.
extern "C" [[gnu::visibility("default")]] Result DllGetClassObject(const void* /*class_id*/, const void* id,
                                                                   void** found) {
  return query_factory(static_cast<void*>(&factory), id, found);
}

}  // namespace poolwatch::dotnet::relief
