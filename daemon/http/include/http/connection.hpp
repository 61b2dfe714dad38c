#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "http/io_thread.hpp"
#include "http/request_reader.hpp"
#include "http/transport.hpp"

namespace poolwatch::serving {

/// One client's socket: reads a request, waits for its answer, writes that, and begins again. Every state has
/// a deadline. Only its I/O thread may touch it, and its pending operations keep it alive until close().
///
/// It goes on reading while it waits, which is how it learns that the client has left. An exception in any of
/// its steps closes this connection and harms no other.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(IoThread& thread, Socket socket, Port::Admission admission);

  void start() noexcept;
  void close() noexcept;

  // For the sink, which has been given a request.
  void respond(const Response& response) noexcept;
  void respond_with_error(int status, std::string_view reason) noexcept;
  /// If it throws, the answer is not awaited.
  void wait_for(PendingAnswer& answer, Clock::time_point since, Clock::time_point deadline);

  /// Shortens the client's time, now that the thread is draining.
  void hurry() noexcept;
  /// Acts as if the present state's time had run out.
  void expire() noexcept;

  /// What the connection is doing, for a port that must close one to make room.
  enum class Activity {
    idle,
    about_to_ask,  ///< It is new, or has bytes that have not been read yet.
    handshake,
    reading,
    waiting,
    writing
  };
  Activity activity(Clock::time_point now);
  /// Of two connections with the same activity, the one that began it first has the earlier deadline.
  Clock::time_point deadline() const { return deadline_; }

  struct Ends {
    boost::asio::ip::tcp::endpoint client;
    boost::asio::ip::tcp::endpoint server;
  };
  /// With IPv4-mapped addresses as plain IPv4. Nothing if the client has left.
  std::optional<Ends> ends();

 private:
  enum class State { handshake, idle, reading, waiting, writing, lingering, closed };

  template <class Step>
  void attempt(const Step& step) noexcept {
    try {
      step();
    } catch (...) {
      close();
      thread_.report_exception();
    }
  }

  void begin_serving();
  void read();
  void on_read(boost::system::error_code error, std::string_view bytes);
  void on_handshake_bytes(std::string_view bytes);
  void ask_whether_client_is_there();
  void watch_for_reset();
  void parse();
  void on_partial_request();
  void refuse(int status, std::string_view reason);

  void write(const Response& response);
  void on_written();

  /// For the states in which it is the client's turn.
  void enter(State state);
  Clock::duration time_allowed() const;
  void set_deadline(Clock::time_point deadline);
  void on_timer();

  IoThread& thread_;
  Transport transport_;
  std::string client_address_;
  Port::Admission admission_;
  State state_ = State::idle;
  bool has_heard_from_client_ = false;
  bool has_had_request_ = false;
  bool is_read_pending_ = false;
  bool is_watching_for_reset_ = false;
  bool has_input_ended_ = false;

  Timer timer_;
  Clock::time_point deadline_;
  Clock::time_point alarm_ = Clock::time_point::max();  ///< When the timer fires; never after the deadline.
  Clock::time_point since_;                             ///< When reading or waiting began.

  std::optional<RequestReader> reader_;
  Framing framing_;
  PendingAnswer* answer_ = nullptr;
  std::size_t sent_ahead_ = 0;  ///< Bytes of the answer that went out before it was known.

  std::string input_;  ///< Received, and not parsed yet.
  std::array<char, 2048> chunk_;
};

}  // namespace poolwatch::serving
