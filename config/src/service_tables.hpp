#pragma once

#include <string>
#include <vector>

#include "config/service.hpp"
#include "file.hpp"

/// `[permits]`, `[upstream.NAME]` and `[[route]]`, which only the file can give.
namespace poolwatch::config {

inline std::vector<std::string> service_table_names() { return {"permits", "upstream", "route"}; }

/// Throws Error.
Service read_service(const Table& file, bool has_work_routes);

std::string write_service(const Service& service);

}  // namespace poolwatch::config
