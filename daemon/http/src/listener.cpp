#include "http/listener.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/post.hpp>

namespace poolwatch::serving {
namespace {

using boost::asio::ip::tcp;

/// The kernel lowers this to net.core.somaxconn.
constexpr int listen_backlog = 65'535;
/// So that a flood of new connections does not hold up the open ones.
constexpr int accepts_in_a_turn = 16;
constexpr std::chrono::milliseconds accept_backoff{25};
constexpr std::chrono::seconds time_between_reports{10};

}  // namespace

Listener::Listener(const Address& address, Role role, std::vector<IoThread*> threads, Port& port,
                   DescriptorReserve& reserve, Log& log)
    : role_(role), threads_(std::move(threads)), port_(port), reserve_(reserve), log_(log) {
  boost::system::error_code error;
  for (tcp::endpoint endpoint : address.resolve(threads_.front()->context())) {
    if (!endpoints_.empty()) endpoint.port(port_number());
    try {
      listen_on(endpoint);
    } catch (const boost::system::system_error& failure) {
      error = failure.code();
      // "localhost" names ::1 even where IPv6 is switched off.
      const bool is_absent = error == boost::system::errc::address_not_available ||
                             error == boost::system::errc::address_family_not_supported;
      if (!is_absent) address.fail(error);
    }
  }
  if (endpoints_.empty()) address.fail(error);
}

void Listener::listen_on(const tcp::endpoint& endpoint) {
  Acceptor acceptor(threads_.front()->context(), endpoint.protocol());
  if (const auto error = open_socket(acceptor.socket, acceptor.protocol))
    throw boost::system::system_error(error);
  acceptor.socket.set_option(tcp::acceptor::reuse_address(true));
  acceptor.socket.set_option(tcp::no_delay(true));  // Accepted sockets inherit it.
  acceptor.socket.non_blocking(true);
  acceptor.socket.bind(endpoint);
  acceptor.socket.listen(listen_backlog);
  endpoints_.push_back(acceptor.socket.local_endpoint());
  acceptors_.push_back(std::move(acceptor));
}

void Listener::start() {
  const auto keep_listening = [this] {
    for (Acceptor& acceptor : acceptors_) {
      if (!acceptor.is_waiting && acceptor.socket.is_open()) wait_for_clients(acceptor);
    }
  };
  keep_listening();
  threads_.front()->on_failed_event(keep_listening);
}

void Listener::close() {
  boost::asio::post(threads_.front()->context(), [this] {
    for (Acceptor& acceptor : acceptors_) {
      accept_up_to(listen_backlog, acceptor);
      acceptor.socket.close();
    }
    port_.close();
  });
}

std::string Listener::url() const {
  const boost::asio::ip::address host = endpoints_.front().address();
  return fmt::format("{}://{}:{}", port_.tls() ? "https" : "http",
                     host.is_v6() ? '[' + host.to_string() + ']' : host.to_string(), port_number());
}

bool Listener::is_loopback() const {
  return std::ranges::all_of(endpoints_, [](const tcp::endpoint& at) { return at.address().is_loopback(); });
}

void Listener::wait_for_clients(Acceptor& acceptor) {
  acceptor.socket.async_wait(tcp::acceptor::wait_read, [this, &acceptor](boost::system::error_code) {
    acceptor.is_waiting = false;
    if (acceptor.socket.is_open()) on_clients(acceptor);
  });
  acceptor.is_waiting = true;
}

void Listener::on_clients(Acceptor& acceptor) {
  auto error = accept_up_to(accepts_in_a_turn, acceptor);
  if (!error) return wait_for_clients(acceptor);

  report(error);
  if (role_ == Role::admin && reserve_.release()) error = accept_up_to(1, acceptor);
  if (!error) return wait_for_clients(acceptor);

  // The client is still there, so waiting for one would spin.
  acceptor.backoff.expires_after(accept_backoff);
  acceptor.backoff.async_wait([this, &acceptor](boost::system::error_code) {
    acceptor.is_waiting = false;
    wait_for_clients(acceptor);
  });
  acceptor.is_waiting = true;
}

boost::system::error_code Listener::accept_up_to(int count, Acceptor& acceptor) {
  if (role_ == Role::work && !reserve_.refill()) return boost::asio::error::no_descriptors;
  for (; count > 0; --count) {
    IoThread& thread = *threads_[next_thread_ % threads_.size()];
    Socket socket(thread.context());
    const auto error =
        give_descriptor(socket, acceptor.protocol,
                        ::accept4(acceptor.socket.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (error == boost::asio::error::would_block || error == boost::asio::error::connection_aborted) break;
    if (error) return error;

    ++next_thread_;
    if (role_ == Role::admin && port_.is_full()) thread.evict_one();
    const Port::Admission admission = port_.admit();
    if (admission != Port::Admission::drop) thread.adopt(std::move(socket), admission);
  }
  return {};
}

void Listener::report(boost::system::error_code error) {
  port_.count_accept_failure();
  if (Clock::now() < quiet_until_) return;
  quiet_until_ = Clock::now() + time_between_reports;
  log_.write(LogLevel::warn, fmt::format("cannot accept connections at {}: {}", url(), error.message()));
}

}  // namespace poolwatch::serving
