#include "kept_connections.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::program {
namespace {

/// Within what a server sets aside for other descriptors than its clients'.
constexpr std::size_t most_kept = 128;
/// Load balancers forget an idle connection after a minute or more, and some do not say so.
constexpr std::chrono::seconds longest_kept{30};

/// Anything to read is the other side's close, or a last word such as a 408, which answers nothing of ours.
bool is_silent(serving::Socket& socket) {
  char byte = 0;
  boost::system::error_code error;
  socket.receive(boost::asio::buffer(&byte, 1), serving::Socket::message_peek, error);
  return error == boost::asio::error::would_block;
}

}  // namespace

void KeptConnections::keep(const Destination& destination, std::unique_ptr<serving::Transport> transport) {
  kept_.push_front({destination, std::move(transport), std::chrono::steady_clock::now()});
  if (kept_.size() > most_kept) kept_.pop_back();
}

std::unique_ptr<serving::Transport> KeptConnections::take(const Destination& destination) {
  const auto too_old = std::chrono::steady_clock::now() - longest_kept;
  while (!kept_.empty() && kept_.back().since < too_old) kept_.pop_back();

  while (true) {
    const auto kept = std::ranges::find(kept_, destination, &Kept::destination);
    if (kept == kept_.end()) return nullptr;
    std::unique_ptr<serving::Transport> transport = std::move(kept->transport);
    kept_.erase(kept);
    if (is_silent(transport->socket())) return transport;
  }
}

}  // namespace poolwatch::program
