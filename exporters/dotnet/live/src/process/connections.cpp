#include "process/connections.hpp"

#include <charconv>
#include <set>
#include <string>
#include <vector>

#include "proc/proc.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::live {
namespace {

enum class TcpState : int { established = 1, closed_by_peer = 8, listening = 10 };

struct TcpSocket {
  int local_port = 0;
  int remote_port = 0;
  TcpState state{};
  std::string inode{};
};

int hex_after_colon(std::string_view field) {
  int number = 0;
  std::from_chars(field.begin() + (field.find(':') + 1), field.end(), number, 16);
  return number;
}

/// Those of the whole network namespace.
std::vector<TcpSocket> list_tcp_sockets(int pid) {
  constexpr std::size_t inode_field = 9;
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  std::vector<TcpSocket> sockets;
  const auto read = [&](const std::string& name) {
    return proc::read_file(proc::proc_folder(pid) / "net" / name, most_bytes).value_or("");
  };
  for (const std::string family : {"", "6"}) {
    // For each table the kernel walks a hash table of the whole machine, which takes milliseconds.
    if (read("sockstat" + family).find("TCP" + family + ": inuse 0") != std::string::npos) continue;
    const std::string lines = read("tcp" + family);
    for (const std::string_view line : text::split(lines, '\n')) {
      std::vector<std::string_view> fields = text::split(line, ' ');
      std::erase(fields, "");
      if (fields.size() <= inode_field) continue;
      sockets.push_back({hex_after_colon(fields[1]), hex_after_colon(fields[2]),
                         static_cast<TcpState>(hex_after_colon(fields[3])),
                         std::string(fields[inode_field])});
    }
  }
  return sockets;
}

}  // namespace

std::optional<trace::SocketsRead> read_connections(int pid) {
  const std::filesystem::path folder = proc::proc_folder(pid) / "fd";
  std::set<std::string> open_files;
  for (const int descriptor : proc::list_ids(folder)) {
    std::error_code closed;
    open_files.insert(read_symlink(folder / std::to_string(descriptor), closed));
  }
  if (open_files.size() <= 1) return std::nullopt;
  const auto is_its_own = [&](const TcpSocket& socket) {
    return open_files.contains("socket:[" + socket.inode + ']');
  };

  const std::vector<TcpSocket> sockets = list_tcp_sockets(pid);
  std::set<int> served_ports;
  for (const TcpSocket& socket : sockets) {
    if (socket.state == TcpState::listening && is_its_own(socket)) served_ports.insert(socket.local_port);
  }
  trace::SocketsRead read;
  for (const TcpSocket& socket : sockets) {
    if (socket.state != TcpState::established && socket.state != TcpState::closed_by_peer) continue;
    if (served_ports.contains(socket.local_port)) {
      ++read.clients;
    } else if (is_its_own(socket)) {
      ++read.outgoing[socket.remote_port];
    }
  }
  return read;
}

}  // namespace poolwatch::dotnet::live
