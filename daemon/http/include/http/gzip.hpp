#pragma once

#include <string>
#include <string_view>

#include "http/message.hpp"
#include "poolwatch/response.hpp"

namespace poolwatch::serving {

std::string gzipped(std::string_view text);

bool accepts_gzip(const Message& request);

/// Compresses the body if the client accepts that and it is long enough to gain.
void gzip_if_accepted(bool is_accepted, Response& response);

}  // namespace poolwatch::serving
