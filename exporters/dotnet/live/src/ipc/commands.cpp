#include "live/commands.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <chrono>
#include <optional>

#include "ipc/guard.hpp"
#include "live/root.hpp"
#include "live/socket.hpp"
#include "proc/proc.hpp"
#include "text/text.hpp"
#include "trace/bytes.hpp"

namespace poolwatch::dotnet::live {
namespace {

using trace::Bytes;

constexpr std::string_view ipc_magic{"DOTNET_IPC_V1\0", 14};
constexpr std::size_t ipc_header_bytes = 20;
constexpr std::chrono::seconds answer_timeout{3};
constexpr std::chrono::seconds stop_timeout{30};  // The rundown of a large program takes seconds.

/// The low byte is the command set.
enum class Command : std::uint16_t {
  stop_tracing = 0x0102,
  collect_tracing_2 = 0x0302,
  collect_tracing_3 = 0x0402,
  attach_profiler = 0x0103,
  resume_runtime = 0x0104,
  process_info_2 = 0x0404,
};

bool starts_session(Command command) {
  return command == Command::collect_tracing_2 || command == Command::collect_tracing_3;
}

template <typename Number>
std::string encoded(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string encoded_text(std::string_view utf8) {
  if (utf8.empty()) return encoded<std::uint32_t>(0);
  const std::u16string units = boost::locale::conv::utf_to_utf<char16_t>(std::string(utf8));
  std::string text = encoded(static_cast<std::uint32_t>(units.size() + 1));
  for (const char16_t unit : units) text += encoded(unit);
  return text + encoded(u'\0');
}

std::string request_for(Command command, const std::string& payload) {
  return std::string(ipc_magic) + encoded(static_cast<std::uint16_t>(ipc_header_bytes + payload.size())) +
         encoded(command) + encoded<std::uint16_t>(0) + payload;
}

AttachError no_answer(const Process& process) {
  return AttachError(
      process.title() +
      " does not answer on its diagnostics socket. It may be frozen, or another tool may hold the "
      "socket");
}

proc::Descriptor connect_to(const Process& process) {
  const proc::Descriptor file = locate_socket(process);
  if (!file.is_open()) throw explain_unreachable(process, errno);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path_of(file).native().copy(address.sun_path, sizeof address.sun_path - 1);

  proc::Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!connection.is_open() ||
      connect(connection.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw errno == EAGAIN ? no_answer(process) : explain_unreachable(process, errno);
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  getsockopt(connection.number(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  if (peer.pid != process.pid) {
    throw AttachError(fmt::format(
        "the diagnostics socket of {} is another process's. Give each its own TMPDIR", process.title()));
  }
  return connection;
}

/// One command, on a connection of its own.
class Call {
 public:
  /// The request is ready before we connect, since the runtime serves nobody else until it has come.
  Call(const Process& process, Command command, const std::string& payload, std::chrono::seconds timeout)
      : process_(process),
        deadline_(std::chrono::steady_clock::now() + timeout),
        request_(request_for(command, payload)),
        connection_(connect_to(process)) {
    // First, since the session starts whether or not we get to read the answer.
    if (starts_session(command)) guard_socket(connection_.number());
    send(connection_.number(), request_.data(), request_.size(), MSG_NOSIGNAL);
  }

  ~Call() {
    if (connection_.is_open()) shutdown(connection_.number(), SHUT_RDWR);
  }

  struct Reply {
    bool is_ok = false;
    std::string payload{};  ///< At least four bytes. Of an error, its HRESULT.
  };

  Reply reply() {
    constexpr std::uint16_t ok = 0x00FF;
    const std::string head = receive(ipc_header_bytes);
    Bytes header(head);
    const bool has_magic = header.take(ipc_magic.size()) == ipc_magic;
    const std::size_t size = header.u16();
    if (!has_magic || size < ipc_header_bytes + sizeof(std::uint32_t)) {
      throw AttachError(process_.title() + " does not speak .NET's diagnostics protocol");
    }
    return {header.u16() == ok, receive(size - ipc_header_bytes)};
  }

  /// Nothing if the runtime does not know the command.
  std::optional<std::string> answer() {
    constexpr std::uint32_t unknown_command = 0x80131385;
    const auto [is_ok, payload] = reply();
    if (is_ok) return payload;
    const std::uint32_t code = Bytes(payload).u32();
    if (code == unknown_command) return std::nullopt;
    throw AttachError(
        fmt::format("{} refused with error {:#x}. It may have its limit of 64 tracing sessions open",
                    process_.title(), code));
  }

  proc::Descriptor into_stream() { return std::move(connection_); }

 private:
  std::string receive(std::size_t count) {
    std::string bytes(count, '\0');
    for (std::size_t have = 0; have < count;) {
      const auto left = ceil<std::chrono::milliseconds>(deadline_ - std::chrono::steady_clock::now());
      pollfd readable{connection_.number(), POLLIN, 0};
      if (poll(&readable, 1, std::max(0, static_cast<int>(left.count()))) == 0) throw no_answer(process_);
      const ssize_t got = recv(connection_.number(), &bytes[have], count - have, 0);
      if (got < 0 && errno == EAGAIN) continue;
      if (got <= 0) throw AttachError(process_.title() + " closed its diagnostics socket");
      have += static_cast<std::size_t>(got);
    }
    return bytes;
  }

  const Process& process_;
  std::chrono::steady_clock::time_point deadline_;
  std::string request_;
  proc::Descriptor connection_;
};

AttachError too_old(const Process& process, const std::string& version = "5 or older") {
  return AttachError(fmt::format("{} runs on .NET {}, and poolwatch needs .NET {} or newer", process.title(),
                                 text::printable(version), oldest_runtime));
}

std::string tracing_request(Command command, Purpose purpose, const std::vector<trace::Provider>& providers) {
  const bool has_rundown = purpose == Purpose::rundown || purpose == Purpose::stacks_and_rundown;
  const bool has_stacks = purpose == Purpose::stacks || purpose == Purpose::stacks_and_rundown;
  // Only a cap, and never a setting: 0 crashes .NET 8 and 9. Each thread that writes takes 100 KB of it, and
  // a rundown that does not fit is cut short.
  const std::uint32_t buffer_megabytes = has_rundown ? 256 : 64;
  constexpr std::uint32_t nettrace_format = 1;

  std::string request = encoded(buffer_megabytes) + encoded(nettrace_format) + encoded(has_rundown);
  if (command == Command::collect_tracing_3) request += encoded(has_stacks);
  request += encoded(static_cast<std::uint32_t>(providers.size()));
  for (const trace::Provider& provider : providers) {
    request += encoded(provider.keywords) + encoded(provider.level) + encoded_text(provider.name) +
               encoded_text(provider.arguments);
  }
  return request;
}

}  // namespace

std::string resume_request() { return request_for(Command::resume_runtime, ""); }

void require_awake(const Process& process) {
  if (const auto stat = proc::read_stat(proc::proc_folder(process.pid)); stat && stat->is_stopped()) {
    throw AttachError(fmt::format("{} is stopped, by a signal or a debugger. `kill -CONT {}` lets it go on",
                                  process.title(), process.pid));
  }
}

StartedTracing start_tracing(const Process& process, Purpose purpose,
                             const std::vector<trace::Provider>& providers) {
  require_awake(process);
  // .NET 8 knows only the second, and so walks the stack for each event.
  for (const Command command : {Command::collect_tracing_3, Command::collect_tracing_2}) {
    Call call(process, command, tracing_request(command, purpose, providers), answer_timeout);
    if (const auto answer = call.answer()) return {call.into_stream(), Bytes(*answer).u64()};
  }
  throw too_old(process);
}

void stop_tracing(const Process& process, std::uint64_t session_id, const std::function<void()>& meanwhile) {
  Call call(process, Command::stop_tracing, encoded(session_id), stop_timeout);
  if (meanwhile) meanwhile();
  call.answer();
}

std::uint32_t attach_profiler(const Process& process, const std::filesystem::path& library,
                              std::string_view client_data) {
  constexpr std::chrono::seconds timeout{10};
  constexpr std::uint32_t wait_for_collector_ms = 5000;
  const std::string class_id(16, '\1');  // Our library has one class, and takes any id for it.
  require_awake(process);
  const std::string request = encoded(wait_for_collector_ms) + class_id + encoded_text(library.native()) +
                              encoded(static_cast<std::uint32_t>(client_data.size())) +
                              std::string(client_data);
  return Bytes(Call(process, Command::attach_profiler, request, timeout).reply().payload).u32();
}

std::string runtime_version(const Process& process) try {
  require_awake(process);
  const auto answer = Call(process, Command::process_info_2, "", answer_timeout).answer();
  if (!answer) throw too_old(process);
  Bytes info = Bytes(*answer).at(24);  // After its pid and its cookie.
  // The command line, system, architecture and entry assembly.
  for (int text = 0; text < 4; ++text) info.skip(std::uint64_t{info.u32()} * sizeof(char16_t));
  constexpr std::size_t longest_version = 50;
  std::string version = info.u32() == 0 ? "" : info.text();
  version = text::printable(version.substr(0, std::min(version.find('+'), longest_version)));
  if (major_of(version) < oldest_runtime) throw too_old(process, version);
  return version;
} catch (const trace::FormatError& error) {
  throw AttachError(fmt::format("{} sent an answer that cannot be read: {}", process.title(), error.what()));
}

}  // namespace poolwatch::dotnet::live
