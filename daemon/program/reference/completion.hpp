#pragma once

#include <string>
#include <vector>

#include "commands/command.hpp"

/// Scripts with which a shell completes the commands, their options and the options' values.
namespace poolwatch::program {

std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);
std::string fish_completion(const std::vector<Command>& commands);

}  // namespace poolwatch::program
