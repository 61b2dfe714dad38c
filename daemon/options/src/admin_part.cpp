#include "options/admin_part.hpp"

namespace poolwatch::serving {

AdminOptions admin_options(const ServerOptions& options) {
  return {.listen = options.admin_listen,
          .token = options.admin_token,
          .limits = options.limits.admin,
          .names = options.names,
          .labels = options.labels,
          .wait_threshold = options.wait_threshold,
          .stuck_after = options.stuck_after,
          .log_level = options.log_level,
          .log_format = options.log_format,
          .tls = options.admin_tls,
          .users_file = options.admin_users_file,
          .token_file = options.admin_token_file,
          .is_ready = options.is_ready,
          .state_dir = options.state_dir,
          .retention = options.retention,
          .library_code = options.library_code,
          .readers = options.admin_readers,
          .hosts = options.admin_hosts};
}

}  // namespace poolwatch::serving
