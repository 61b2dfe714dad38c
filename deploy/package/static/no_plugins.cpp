// A static program that loads one of the machine's libraries gets a second libc with it, and may crash.
#include <nss.h>

#include <initializer_list>

namespace {

/// Overrides nsswitch.conf with the two services that are part of libc itself.
[[gnu::constructor]] void use_built_in_name_services() {
  for (const char* database : {"passwd", "group", "initgroups", "services"}) {
    __nss_configure_lookup(database, "files");
  }
  __nss_configure_lookup("hosts", "files dns");
}

}  // namespace

/// The linker sends the calls of dlopen() in libdw, OpenSSL and SQLite here. Each does without its plugins.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the linker chooses the name.
extern "C" void* __wrap_dlopen(const char* /*path*/, int /*flags*/) { return nullptr; }
