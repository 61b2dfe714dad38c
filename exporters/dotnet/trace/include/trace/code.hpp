#pragma once

#include <cstdint>
#include <string>
#include <vector>

/// The code that a runtime has loaded.
namespace poolwatch::dotnet::trace {

struct Module {
  std::uint64_t id = 0;
  std::string path{};  ///< As its process knows it.
  std::string pdb_guid{};
};

/// One compilation of a method. The runtime compiles it again when it gets hot.
struct Method {
  struct Mapping {
    std::uint32_t native_offset = 0;
    std::uint32_t il_offset = 0;
  };

  std::uint64_t id = 0;
  std::uint64_t start = 0;
  std::uint32_t size = 0;
  std::uint32_t token = 0;
  std::uint64_t module = 0;
  bool is_dynamic = false;  ///< Generated at run time, so it has no source.
  bool is_new = false;      ///< The event's thread has just compiled it. Otherwise it is from a list.
  std::string type{};
  std::string name{};               ///< As the compiler gave it. Empty if only the module is known.
  std::vector<Mapping> mappings{};  ///< Precompiled code has none.
};

}  // namespace poolwatch::dotnet::trace
