#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "commands/command.hpp"

namespace poolwatch::program {

/// poolwatch(1), in roff. `version` is as "poolwatch 1.2.0".
std::string man_page(const std::vector<Command>& commands, std::string_view version);

}  // namespace poolwatch::program
