#pragma once

#include <atomic>
#include <functional>
#include <string_view>
#include <vector>

#include "admin/limits_route.hpp"
#include "formats/naming.hpp"
#include "http/listener.hpp"
#include "http/router.hpp"
#include "recording/recorder.hpp"

namespace poolwatch::serving {

/// What the admin port serves. All of it must outlive the port.
struct AdminSubject {
  ThreadPool& pool;
  const exporters::Recorder& recorder;
  exporters::NameSets names;
  const exporters::ConstantLabels& labels;
  const std::atomic<bool>& is_stopping;
};

/// The admin routes. They run on a thread of their own, and never through the pool, so they answer whatever
/// happens to the pool or the work port.
class AdminPort final : private RequestSink {
 public:
  /// Listens. Throws std::system_error.
  AdminPort(const Address& address, std::string token, AdminSubject subject, Port& port,
            DescriptorReserve& reserve, Log& log);
  AdminPort(const AdminPort&) = delete;
  AdminPort& operator=(const AdminPort&) = delete;
  ~AdminPort() { thread_.stop(); }

  void start();
  IoThread& thread() { return thread_; }
  const Listener& listener() const { return listener_; }

 private:
  using Handler = std::function<Response(const Message&)>;

  void add_routes();
  void add(std::string_view method, std::string_view pattern, Handler handler);
  void serve(Connection& connection, Message message) override;
  Response answer(const Message& message);

  AdminSubject subject_;
  Log& log_;
  Router router_;
  std::vector<Handler> handlers_;
  IoThread thread_;
  Listener listener_;
  AdminAccess access_;
};

}  // namespace poolwatch::serving
