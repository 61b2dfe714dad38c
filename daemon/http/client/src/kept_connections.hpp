#pragma once

#include <boost/asio/execution_context.hpp>
#include <chrono>
#include <list>
#include <memory>

#include "destination.hpp"
#include "http/transport.hpp"

namespace poolwatch::program {

/// The connections of one io_context that wait for their next call. For the thread that runs it.
class KeptConnections final : public boost::asio::execution_context::service {
 public:
  static inline boost::asio::execution_context::id id;

  explicit KeptConnections(boost::asio::execution_context& context) : service(context) {}

  void keep(const Destination& destination, std::unique_ptr<serving::Transport> transport);
  /// The most recently used one that still looks open, or null.
  std::unique_ptr<serving::Transport> take(const Destination& destination);

 private:
  struct Kept {
    Destination destination;
    std::unique_ptr<serving::Transport> transport;
    std::chrono::steady_clock::time_point since;
  };

  void shutdown() override { kept_.clear(); }

  std::list<Kept> kept_;  ///< The newest first.
};

}  // namespace poolwatch::program
