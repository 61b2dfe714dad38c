#include "check/test_code.hpp"

#include <algorithm>
#include <array>

#include "text/text.hpp"
#include "trace/authors.hpp"
#include "trace/dotnet_json.hpp"

namespace poolwatch::dotnet::check {
namespace {

/// Of a package or an assembly.
bool is_test_framework(std::string_view name) {
  constexpr std::array<std::string_view, 10> frameworks{"xunit.",
                                                        "nunit.",
                                                        "nunit3.",
                                                        "mstest.",
                                                        "tunit.",
                                                        "fixie.",
                                                        "expecto.",
                                                        "testhost.",
                                                        "microsoft.net.test.sdk.",
                                                        "microsoft.testing."};
  const std::string dotted = text::normalized(name) + '.';
  return std::ranges::any_of(frameworks, [&](std::string_view start) { return dotted.starts_with(start); });
}

}  // namespace

TestCode::TestCode(std::string_view deps_json) {
  using trace::member;
  using trace::members;
  const boost::json::value dependencies = trace::parse_dotnet_json(deps_json);
  for (const auto& target : members(member(dependencies, "targets"))) {
    for (const auto& library : members(target.value())) {
      const auto& used = members(member(library.value(), "dependencies"));
      if (std::ranges::none_of(used, [](const auto& one) { return is_test_framework(one.key()); })) continue;
      for (const auto& file : members(member(library.value(), "runtime")))
        add(std::string(trace::file_name_of(file.key())));
    }
  }
}

bool TestCode::contains(std::string_view assembly) const {
  return assemblies_.contains(assembly) || is_test_framework(assembly) || assembly.ends_with("Tests.dll") ||
         assembly.ends_with(".Test.dll") || assembly.ends_with("TestAdapter.dll");
}

}  // namespace poolwatch::dotnet::check
