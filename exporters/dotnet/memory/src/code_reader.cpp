#include "memory/code_reader.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "address_space.hpp"
#include "il_map.hpp"
#include "jitted_code.hpp"
#include "method_desc.hpp"
#include "precompiled_code.hpp"

namespace poolwatch::dotnet::memory {
namespace {

/// One call of CodeReader::read. It takes the addresses in rising order, so that it indexes each image once.
class CodeSearch {
 public:
  CodeSearch(int pid, int major_version, const ProcessMemory& memory)
      : space_(pid, memory), major_version_(major_version) {}

  /// Takes the address of a byte of the code.
  void add(std::uint64_t address) {
    const auto& methods = found_.methods;
    if (!methods.empty() && address - methods.back().start < methods.back().size) return;
    const AddressSpace::Mapping* mapping = space_.mapping_at(address);
    if (mapping == nullptr || !mapping->is_executable) return;
    space_.forget_bytes();
    try {
      auto method = mapping->is_of_file() ? precompiled_method(address) : jitted_method(address);
      if (method) found_.methods.push_back(std::move(*method));
    } catch (const trace::FormatError&) {
      return;  // The address stays unknown.
    }
  }

  FoundCode finish() { return std::move(found_); }

 private:
  std::optional<trace::Method> jitted_method(std::uint64_t address) {
    const auto code = find_jitted_code(space_.memory(), address);
    if (!code) return std::nullopt;
    const MethodDesc desc(space_, major_version_, code->method_desc);
    trace::Method method{.id = code->method_desc, .start = code->start, .size = code->size};
    if (desc.is_dynamic()) {
      method.is_dynamic = true;
      method.type = "dynamicClass";
      method.name = desc.dynamic_name();
      return method;
    }
    name(method, desc.assembly(), desc.token());
    method.mappings = read_il_map(space_.memory(), major_version_, *code);
    return method;
  }

  std::optional<trace::Method> precompiled_method(std::uint64_t address) {
    const auto mapped = space_.assembly_at(address);
    if (!mapped) return std::nullopt;
    if (std::exchange(indexed_image_, mapped->base) != mapped->base) index_.emplace(mapped->assembly.image());
    const auto range =
        index_ ? index_->method_at(static_cast<std::uint32_t>(address - mapped->base)) : std::nullopt;
    if (!range) return std::nullopt;
    const std::uint64_t start = mapped->base + range->start;
    trace::Method method{.id = start, .start = start, .size = range->size};
    name(method, *mapped, range->token);
    return method;
  }

  void name(trace::Method& method, const MappedAssembly& mapped, std::uint32_t token) {
    method.module = mapped.base;
    method.token = token;
    if (token != 0) {
      trace::MethodName name = mapped.assembly.name_of(token);
      method.type = std::move(name.type);
      method.name = std::move(name.name);
    }
    if (std::ranges::count(found_.modules, mapped.base, &trace::Module::id) == 0) {
      found_.modules.push_back(space_.module_of(mapped));
    }
  }

  AddressSpace space_;
  int major_version_;
  std::uint64_t indexed_image_ = 0;
  std::optional<PrecompiledCode> index_;  ///< Nothing if that image could not be read.
  FoundCode found_;
};

}  // namespace

CodeReader::CodeReader(int pid, int major_version) : pid_(pid), major_version_(major_version), memory_(pid) {}

FoundCode CodeReader::read(std::span<const std::uint64_t> addresses) const {
  if (!can_read() || addresses.empty()) return {};
  const auto deadline = std::chrono::steady_clock::now() + longest_call;
  std::vector<std::uint64_t> sorted(addresses.begin(), addresses.end());
  std::ranges::sort(sorted);

  CodeSearch search(pid_, major_version_, memory_);
  for (const std::uint64_t address : sorted) {
    if (std::chrono::steady_clock::now() > deadline) break;
    search.add(address - 1);  // A call that is the last instruction returns to the end.
  }
  return search.finish();
}

}  // namespace poolwatch::dotnet::memory
