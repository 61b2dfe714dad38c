#pragma once

#include <map>
#include <string>
#include <string_view>

#include "trace/frame.hpp"

namespace poolwatch::dotnet::trace {

/// The last part of a path of any system.
std::string_view file_name_of(std::string_view path);

/// Says whose code an assembly is.
class Authors {
 public:
  /// `deps_json` is the program's list of its dependencies. Without one, all that Microsoft did not write
  /// passes for the user's.
  explicit Authors(std::string_view deps_json = {});

  Author of(std::string_view assembly_path) const;

 private:
  std::map<std::string, Author, std::less<>> listed_;  ///< By file name.
};

}  // namespace poolwatch::dotnet::trace
