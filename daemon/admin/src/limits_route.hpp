#pragma once

#include <string>

#include "http/message.hpp"
#include "log/log.hpp"
#include "poolwatch/response.hpp"
#include "recording/watchlist.hpp"

namespace poolwatch::serving {

/// Who may change things through the admin port.
struct AdminAccess {
  std::string token;
  std::string listen_host;  ///< As it was configured.
  bool is_loopback = false;

  bool needs_token() const { return !token.empty() || !is_loopback; }
};

/// PUT /api/limits, as docs/admin-api.md gives it. Throws HttpError.
Response put_limits(const Message& request, const AdminAccess& access, exporters::Watchlist& sources,
                    Log& log);

}  // namespace poolwatch::serving
