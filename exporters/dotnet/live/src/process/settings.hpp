#pragma once

#include <optional>
#include <set>
#include <string>

#include "dotnet/process.hpp"

/// What a runtime does not tell over its socket, read from where it reads it itself.
namespace poolwatch::dotnet {

struct PoolSettings {
  std::optional<int> processors{};  ///< Environment.ProcessorCount.
  /// Known where a variable or runtimeconfig.json fixes them, since the program cannot then change them.
  std::optional<int> min_threads{};
  std::optional<int> max_threads{};
};
PoolSettings read_pool_settings(const Process& process);

/// The file names of the assemblies that came from NuGet packages, by the program's deps.json.
std::set<std::string> read_package_assemblies(const Process& process);

}  // namespace poolwatch::dotnet
