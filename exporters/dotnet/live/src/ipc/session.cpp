#include "ipc/session.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace poolwatch::dotnet {

Session::Session(const Process& process, Purpose purpose, const std::vector<Provider>& providers,
                 NettraceReader::Handler handler)
    : process_(process), tracing_(start_tracing(process, purpose, providers)), reader_(std::move(handler)) {
  reading_ = std::async(std::launch::async, [this] { read_stream(); });
}

Session::~Session() {
  shutdown(tracing_.stream.number(), SHUT_RDWR);
  reading_.wait();
}

bool Session::is_over() const {
  return reading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

void Session::stop() {
  constexpr std::chrono::seconds time_to_read_the_rest{5};
  stop_tracing(process_, tracing_.session_id);
  if (reading_.wait_for(time_to_read_the_rest) == std::future_status::ready) {
    wait();
    if (reader_.is_complete() && !reader_.has_gaps()) return;
  }
  throw AttachError(process_.title() + " did not send all of its events");
}

void Session::read_stream() {
  const int stream = tracing_.stream.number();
  std::array<char, 16384> piece;
  try {
    while (!reader_.is_complete()) {
      pollfd readable{stream, POLLIN, 0};
      poll(&readable, 1, -1);
      const ssize_t count = recv(stream, piece.data(), piece.size(), 0);
      if (count < 0 && errno == EAGAIN) continue;
      if (count <= 0) return;
      reader_.feed({piece.data(), static_cast<std::size_t>(count)});
    }
  } catch (...) {
    shutdown(stream, SHUT_RDWR);  // Or the runtime would write until the socket is full.
    throw;
  }
}

}  // namespace poolwatch::dotnet
