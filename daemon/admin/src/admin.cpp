#include "poolwatch/admin.hpp"

#include <utility>

#include "admin/admin_port.hpp"
#include "native/pool_source.hpp"
#include "native/probe_source.hpp"

namespace poolwatch {

struct Admin::Owned {
  explicit Owned(const AdminOptions& options)
      : log(options.log_level, options.log_format), port(options, log) {}

  serving::Log log;
  serving::AdminPort port;
};

Admin::Admin(const AdminOptions& options) : owned_(std::make_unique<Owned>(options)), port_(owned_->port) {
  port_.open();
  owned_->log.write(LogLevel::info, "admin " + port_.url());
}

Admin::Admin(serving::AdminPort& port) : port_(port) {}

Admin::~Admin() = default;

void Admin::watch(const ThreadPool& pool) {
  port_.sources().add(native::make_pool_source(pool, {}, port_.library_code()));
}
void Admin::watch(const Probe& probe) {
  port_.sources().add(native::make_probe_source(probe, port_.library_code()));
}
void Admin::add(std::shared_ptr<prometheus::Collectable> metrics) { port_.add(std::move(metrics)); }
void Admin::reload_files() { port_.reload_files(); }
std::uint16_t Admin::port() const { return port_.port_number(); }

}  // namespace poolwatch
