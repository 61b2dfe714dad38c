#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>

#include "trace/code.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::trace {

/// Where in the IL the call is that returns to `address`. Nothing for precompiled code, which has no map.
std::optional<std::uint32_t> il_offset_at(const Method& method, std::uint64_t address);

/// Which method and module each address of a process belongs to.
class CodeMap {
 public:
  /// About 400,000 methods. An empty ASP.NET Core service has 6,000.
  static constexpr std::size_t most_bytes = std::size_t{128} << 20;

  /// Takes the events of code, in their order, and passes over all others. Throws FormatError past the limit.
  void add(Event event);
  void add(Method method);
  void add(Module module);
  /// Other code has been put at these addresses. Returns whether any was known there.
  bool forget(std::uint64_t start, std::uint32_t size);

  const Method* method_at(std::uint64_t address) const;
  const Module* module_of(const Method& method) const;
  const std::unordered_map<std::uint64_t, Module>& modules() const { return modules_; }
  /// Whether a rundown has listed them.
  bool has_all_modules() const { return has_all_modules_; }
  bool empty() const { return methods_.empty(); }

 private:
  void add(IlMap map);
  void count(std::size_t bytes);

  std::map<std::uint64_t, Method> methods_;  ///< By their start.
  std::unordered_map<std::uint64_t, Module> modules_;
  std::size_t bytes_ = 0;
  bool has_all_modules_ = false;

  IlMap early_map_;  ///< For the next method.
  std::unordered_map<std::uint64_t, std::uint64_t>
      unmapped_;  ///< By id, where a method starts whose map may follow.
};

}  // namespace poolwatch::dotnet::trace
