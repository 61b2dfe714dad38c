#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/code.hpp"
#include "trace/nettrace.hpp"

namespace poolwatch::dotnet::trace {

std::string written_name(const Method& method);
std::optional<std::uint32_t> il_offset_at(const Method& method, std::uint64_t address);

/// Which method and module each address of a process belongs to, from one rundown.
class CodeMap {
 public:
  /// About a million methods. An empty ASP.NET Core service has 6,000.
  static constexpr std::size_t most_bytes = std::size_t{256} << 20;

  /// Takes each event of the rundown, in order. Throws FormatError.
  void add(const Event& event);
  /// Call it after the last event, and before the first look-up.
  void finish();

  const Method* method_at(std::uint64_t address) const;
  const Module* module_of(const Method& method) const;

 private:
  void add_method(Bytes payload);
  void add_mappings(Bytes payload);
  void add_module(Bytes payload);

  std::vector<Method> methods_;
  std::unordered_map<std::uint64_t, Module> modules_;
  std::size_t bytes_ = 0;

  // A map comes just before the method that it belongs to.
  std::uint64_t mapped_method_ = 0;
  std::vector<Method::Mapping> mappings_;
};

}  // namespace poolwatch::dotnet::trace
