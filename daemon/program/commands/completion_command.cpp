#include <fmt/format.h>

#include <memory>
#include <stdexcept>

#include "commands/command.hpp"
#include "reference/completion.hpp"

namespace poolwatch::program {
namespace {

std::string completion_for(const std::string& shell) {
  if (shell == "bash") return bash_completion(all_commands());
  if (shell == "zsh") return zsh_completion(all_commands());
  if (shell == "fish") return fish_completion(all_commands());
  throw std::invalid_argument(fmt::format("the shell must be bash, zsh or fish, not \"{}\"", shell));
}

}  // namespace

Command completion_command() {
  const auto shell = std::make_shared<std::string>();
  return {.name = "completion",
          .help = "Print the script with which a shell completes these commands",
          .options = {with_choices({"shell", "SHELL", "bash, zsh or fish", shell.get()},
                                   {"bash", "zsh", "fish"})},
          .exit_codes = {{0, "Done"}},
          .examples = {{"Complete in this bash", "source <(poolwatch completion bash)"},
                       {"Complete in this fish", "poolwatch completion fish | source"}},
          .run = [shell] {
            print_whole(completion_for(*shell));
            return 0;
          }};
}

}  // namespace poolwatch::program
