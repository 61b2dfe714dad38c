#include "reference/options.hpp"

#include "text/text.hpp"

namespace poolwatch::program {

ValueKind value_kind(const Option& option) {
  if (option.placeholder.empty() || option.is_switch) return ValueKind::none;
  if (!option.choices.empty()) return ValueKind::choice;
  if (option.placeholder == "FILE") return ValueKind::file;
  if (option.placeholder == "DIR") return ValueKind::folder;
  if (option.names.ends_with("--process-id")) return ValueKind::pid;
  if (option.names.ends_with("--name")) return ValueKind::process_name;
  return ValueKind::text;
}

std::vector<std::string> spellings(const Option& option) {
  if (!option.names.starts_with('-')) return {};
  const std::vector<std::string_view> names = text::split(option.names, ',');
  return {names.begin(), names.end()};
}

std::vector<Option> with_standard_options(std::vector<Option> options) {
  options.push_back({"-h,--help", "", "Print the help"});
  options.push_back({"--version", "", "Print the version"});
  return options;
}

}  // namespace poolwatch::program
