#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

namespace poolwatch::dotnet::check {

/// Says which assemblies hold tests, or run them. A test may block as it likes.
class TestCode {
 public:
  /// Each project in `deps_json` that uses a test framework is one of tests.
  explicit TestCode(std::string_view deps_json = {});

  /// Both take a file's name, as "Shop.Specs.dll".
  void add(std::string assembly) { assemblies_.insert(std::move(assembly)); }
  bool contains(std::string_view assembly) const;

 private:
  std::set<std::string, std::less<>> assemblies_;
};

}  // namespace poolwatch::dotnet::check
