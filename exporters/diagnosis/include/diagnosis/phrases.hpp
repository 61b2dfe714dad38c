#pragma once

#include <string>
#include <string_view>

#include "model/stacks.hpp"

/// Parts of sentences. Each is one line, whatever the user's names hold.
namespace poolwatch::diagnosis {

/// As "load_report (db.cpp:31)".
std::string phrase(const Site& site);
/// As "GET /report at load_report (db.cpp:31)".
std::string phrase(const Place& place);
/// As "waiting for a lock held by POST /pay at charge (pay.cpp:12), which waits for 10.0.0.7:443".
std::string phrase(const WaitsFor& wait);

std::string lane_phrase(std::string_view lane);

}  // namespace poolwatch::diagnosis
