#include "http/side_port.hpp"

#include <boost/asio/dispatch.hpp>
#include <mutex>
#include <optional>
#include <utility>

#include "http/connection.hpp"
#include "http/gzip.hpp"
#include "http/listener.hpp"
#include "http/socket_owners.hpp"

namespace poolwatch::serving {

constexpr std::chrono::seconds time_to_reply{30};

/// Runs functions on the port's thread. Replies share it, since they may come after the port has gone.
struct ThreadHandle {
  void run_on_thread(std::function<void()> action) {
    const std::lock_guard lock(mutex);
    if (context) boost::asio::dispatch(*context, std::move(action));
  }

  std::recursive_mutex mutex;
  boost::asio::io_context* context = nullptr;
};

/// What a connection waits for until the handler replies. For the port's thread.
class AwaitedReply final : public PendingAnswer {
 public:
  explicit AwaitedReply(Connection& connection) : connection_(&connection) {}

  void send(const Response& response) {
    if (connection_) std::exchange(connection_, nullptr)->respond(response);
  }
  bool is_over() const { return connection_ == nullptr; }

 private:
  void on_deadline() override { send(error_response(504, "no answer was ready in time")); }
  void on_client_gone() noexcept override { connection_ = nullptr; }

  Connection* connection_;
};

class SidePort::Impl final : public RequestSink {
 public:
  Impl(std::string_view written, DescriptorReserve& reserve, Log& log)
      : address(written),
        thread(port, log),
        listener(address, Listener::Role::admin, {&thread}, port, reserve, log) {
    handle->context = &thread.context();
  }

  ~Impl() {
    thread.stop();
    const std::lock_guard lock(handle->mutex);
    handle->context = nullptr;
  }

  const Address address;
  Port port;
  IoThread thread;
  Listener listener;
  Handler handler;
  std::optional<SocketOwners> owners;
  const std::shared_ptr<ThreadHandle> handle = std::make_shared<ThreadHandle>();

 private:
  void serve(Connection& connection, Message message) override {
    std::erase_if(awaited_, [](const auto& reply) { return reply->is_over(); });
    const auto reply = awaited_.emplace_back(std::make_shared<AwaitedReply>(connection));
    const Clock::time_point now = Clock::now();
    connection.wait_for(*reply, now, now + time_to_reply);
    describe_client(connection, message);
    const bool may_compress = accepts_gzip(message);
    handler(std::move(message), [handle = handle, reply, may_compress](Response response) {
      gzip_if_accepted(may_compress, response);
      handle->run_on_thread([reply, response = std::move(response)] { reply->send(response); });
    });
  }

  void describe_client(Connection& connection, Message& message) const {
    const auto ends = connection.ends();
    // A service mesh forwards the network's requests from a loopback address, but to the pod's own address.
    message.is_over_loopback =
        ends && ends->client.address().is_loopback() && ends->server.address().is_loopback();
    if (owners && ends && message.is_over_loopback)
      message.client_user = owners->owner_of(ends->client, ends->server);
  }

  std::vector<std::shared_ptr<AwaitedReply>> awaited_;  ///< A connection does not own what it waits for.
};

SidePort::SidePort(std::string_view address, DescriptorReserve& reserve, Log& log)
    : impl_(std::make_unique<Impl>(address, reserve, log)) {}

SidePort::~SidePort() = default;

void SidePort::identify_users() { impl_->owners.emplace(); }

void SidePort::start(const char* thread_name, Handler handler) {
  impl_->handler = std::move(handler);
  impl_->listener.start();
  impl_->thread.start(thread_name, *impl_);
}

void SidePort::set_limits(const PortLimits& limits) {
  impl_->port.set_max_connections(limits.max_connections);
  impl_->thread.set_limits(limits);
}

SidePort::Post SidePort::post_to_thread() const {
  return std::bind_front(&ThreadHandle::run_on_thread, impl_->handle);
}

void SidePort::set_tls(TlsContext context) { impl_->port.set_tls(std::move(context)); }
std::uint16_t SidePort::port_number() const { return impl_->listener.port_number(); }
std::string SidePort::url() const { return impl_->listener.url(); }
bool SidePort::is_loopback() const { return impl_->listener.is_loopback(); }
std::uint64_t SidePort::accept_failures() const { return impl_->port.counts().accept_failures; }

}  // namespace poolwatch::serving
