#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "http/io_thread.hpp"
#include "http/request_reader.hpp"

namespace poolwatch::serving {

/// One client's socket: reads a request, waits for its answer, writes that, and begins again. Every state has
/// a deadline. Only its I/O thread may touch it, and its pending operations keep it alive until close().
///
/// It goes on reading while it waits, which is how it learns of a reset. The end of the input is no reset:
/// a client may close its half and still expect the answer.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(IoThread& thread, Socket socket, Port::Admission admission);

  void start();
  void close();

  // For the sink, which has been given a request.
  void respond(const Response& response);
  void wait_for(PendingAnswer& answer, Clock::time_point deadline);

  /// Shortens the client's time, now that the thread is draining.
  void hurry();
  /// Acts as if the present state's time had run out.
  void expire();
  /// Least for the connection that is nearest to being dropped anyway, and most for one in mid-answer.
  std::pair<bool, Clock::time_point> worth() const { return {state_ == State::writing, deadline_}; }

 private:
  enum class State { idle, reading, waiting, writing, lingering, closed };

  void read();
  void on_read(boost::system::error_code error, std::size_t size);
  void watch_for_reset();
  void parse();
  void on_partial_request();
  void refuse(int status, std::string_view reason);

  /// Sends as much as the socket takes at once, and returns the rest.
  std::string_view send(std::string_view bytes);
  void on_written();

  /// For the states in which it is the client's turn.
  void enter(State state);
  Clock::duration time_allowed() const;
  void set_deadline(Clock::time_point deadline);
  void on_timer();

  IoThread& thread_;
  Socket socket_;
  Port::Admission admission_;
  State state_ = State::idle;
  bool is_read_pending_ = false;
  bool is_watching_for_reset_ = false;
  bool has_input_ended_ = false;

  Timer timer_;
  Clock::time_point deadline_;
  Clock::time_point alarm_ = Clock::time_point::max();  ///< When the timer fires; never after the deadline.

  std::optional<RequestReader> reader_;
  Clock::time_point reading_since_;
  Framing framing_;
  PendingAnswer* answer_ = nullptr;

  std::string input_;   ///< Received, and not parsed yet.
  std::string output_;  ///< What the socket did not take at once.
  std::array<char, 2048> chunk_;
};

}  // namespace poolwatch::serving
