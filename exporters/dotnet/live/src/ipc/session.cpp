#include "live/session.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <thread>

namespace poolwatch::dotnet::live {

Session::Session(const Process& process, Purpose purpose, const std::vector<trace::Provider>& providers,
                 trace::Decoder::Handler handler)
    : process_(process),
      purpose_(purpose),
      handler_(std::move(handler)),
      tracing_(start_tracing(process, purpose, providers)),
      decoder_([this](trace::Event event) { pass_on(std::move(event)); }) {
  reading_ = std::async(std::launch::async, [this] { read_stream(); });
}

Session::~Session() {
  shutdown(tracing_.stream.number(), SHUT_RDWR);
  reading_.wait();
}

bool Session::is_over() const {
  if (reading_.wait_for(Duration()) != std::future_status::ready) return false;
  reading_.get();
  return true;
}

void Session::stop(const std::function<void()>& meanwhile) {
  constexpr std::chrono::seconds time_to_read_the_rest{5};
  stop_tracing(process_, tracing_.session_id, meanwhile);
  reading_.wait_for(time_to_read_the_rest);
  if (!is_complete()) throw AttachError(process_.title() + " did not send all of its events");
}

void Session::pass_on(trace::Event event) {
  // A trace begins between our asking and our reading. If not, the process is in a time namespace of its own.
  if (event.as<trace::TraceBegan>() != nullptr && (event.time < asked_at_ || event.time > now()))
    clock_offset_ = asked_at_ - event.time;
  event.time = std::min(event.time + clock_offset_, now());
  handler_(std::move(event));
}

void Session::read_stream() {
  const int stream = tracing_.stream.number();
  std::array<char, 16384> piece;
  try {
    while (!decoder_.is_complete()) {
      pollfd readable{stream, POLLIN, 0};
      poll(&readable, 1, -1);
      const ssize_t count = recv(stream, piece.data(), piece.size(), 0);
      if (count < 0 && errno == EAGAIN) continue;
      if (count <= 0) return;
      decoder_.feed({piece.data(), static_cast<std::size_t>(count)});
      // The pause also lets the runtime's many small writes gather.
      if (purpose_ == Purpose::events)
        std::this_thread::sleep_for(std::chrono::duration<double>(piece.size() / most_bytes_per_second));
    }
  } catch (...) {
    shutdown(stream, SHUT_RDWR);  // Or the runtime would write until the socket is full.
    throw;
  }
}

}  // namespace poolwatch::dotnet::live
