#include "trace/authors.hpp"

#include "trace/dotnet_json.hpp"

namespace poolwatch::dotnet::trace {

std::string_view file_name_of(std::string_view path) { return path.substr(path.find_last_of("/\\") + 1); }

Authors::Authors(std::string_view deps_json) {
  const boost::json::value dependencies = parse_dotnet_json(deps_json);
  for (const auto& target : members(member(dependencies, "targets"))) {
    for (const auto& library : members(target.value())) {
      const auto& type = member(member(member(dependencies, "libraries"), library.key()), "type");
      if (type != "package" && type != "project") continue;
      for (const auto& file : members(member(library.value(), "runtime")))
        listed_.emplace(file_name_of(file.key()), type == "package" ? Author::package : Author::user);
    }
  }
}

Author Authors::of(std::string_view assembly_path) const {
  const std::string_view name = file_name_of(assembly_path);
  if (name.starts_with("Microsoft.AspNetCore.")) return Author::web_framework;
  if (const auto listed = listed_.find(name); listed != listed_.end()) return listed->second;
  return name.starts_with("System.") || name.starts_with("Microsoft.") ? Author::runtime : Author::user;
}

}  // namespace poolwatch::dotnet::trace
