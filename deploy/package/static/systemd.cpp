// The one function of libsystemd that the program calls. sd_notify(3) describes its protocol, which is
// stable.
#include <sys/socket.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <string_view>

int sd_notify(int /*unset_environment*/, const char* state) {
  const char* const variable = secure_getenv("NOTIFY_SOCKET");
  if (variable == nullptr) return 0;

  const std::string_view path = variable;
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  if (path.size() >= sizeof address.sun_path) return -ENAMETOOLONG;
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';

  const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (sender < 0) return -errno;
  const ssize_t sent =
      sendto(sender, state, std::strlen(state), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
             static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
  const int result = sent < 0 ? -errno : 1;
  close(sender);
  return result;
}
