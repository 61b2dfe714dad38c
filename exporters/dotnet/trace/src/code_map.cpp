#include "trace/code_map.hpp"

#include <algorithm>
#include <utility>

#include "trace/bytes.hpp"

namespace poolwatch::dotnet::trace {
namespace {

std::size_t bytes_of(const Method& method) {
  constexpr std::size_t bytes_for_entry = 64;
  return bytes_for_entry + sizeof method + method.type.size() + method.name.size() +
         method.mappings.size() * sizeof(Method::Mapping);
}

}  // namespace

std::optional<std::uint32_t> il_offset_at(const Method& method, std::uint64_t address) {
  // The address is that of the instruction after the call, which may belong to the next statement.
  const auto after =
      std::ranges::lower_bound(method.mappings, address - method.start, {}, &Method::Mapping::native_offset);
  return after == method.mappings.begin() ? std::nullopt : std::optional(std::prev(after)->il_offset);
}

void CodeMap::add(Event event) {
  has_all_modules_ |= event.as<RundownEnded>() != nullptr;
  if (auto* method = std::get_if<Method>(&event.what)) add(std::move(*method));
  if (auto* module = std::get_if<Module>(&event.what)) add(std::move(*module));
  if (auto* map = std::get_if<IlMap>(&event.what)) add(std::move(*map));
}

void CodeMap::add(Method method) {
  constexpr std::size_t most_unmapped =
      1000;  // A map follows at once, but other threads may come in between.
  IlMap early = std::exchange(early_map_, {});
  if (early.method == method.id && method.mappings.empty()) method.mappings = std::move(early.mappings);
  std::ranges::stable_sort(method.mappings, {}, &Method::Mapping::native_offset);
  if (unmapped_.size() >= most_unmapped) unmapped_.clear();
  if (method.mappings.empty()) unmapped_[method.id] = method.start;

  forget(method.start, method.size);
  count(bytes_of(method));
  methods_[method.start] = std::move(method);
}

void CodeMap::add(Module module) {
  const auto known = modules_.find(module.id);
  if (known == modules_.end() || known->second.path != module.path) count(sizeof module + module.path.size());
  modules_[module.id] = std::move(module);
}

void CodeMap::add(IlMap map) {
  if (map.precedes_method) {
    early_map_ = std::move(map);
  } else if (const auto start = unmapped_.extract(map.method)) {
    const auto found = methods_.find(start.mapped());
    if (found == methods_.end() || found->second.id != map.method) return;
    Method method = found->second;
    method.mappings = std::move(map.mappings);
    add(std::move(method));
  }
}

void CodeMap::count(std::size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > most_bytes) throw FormatError("the list of methods takes more than 128 MiB");
}

bool CodeMap::forget(std::uint64_t start, std::uint32_t size) {
  auto method = methods_.lower_bound(start);
  if (method != methods_.begin() && start - std::prev(method)->first < std::prev(method)->second.size)
    --method;
  const std::size_t before = methods_.size();
  while (method != methods_.end() && (method->first <= start || method->first - start < size)) {
    bytes_ -= bytes_of(method->second);
    method = methods_.erase(method);
  }
  return methods_.size() != before;
}

const Method* CodeMap::method_at(std::uint64_t address) const {
  const auto after = methods_.upper_bound(address);
  if (after == methods_.begin()) return nullptr;
  const Method& method = std::prev(after)->second;
  // A call that is the last instruction returns to the end.
  return address - method.start <= method.size ? &method : nullptr;
}

const Module* CodeMap::module_of(const Method& method) const {
  const auto found = modules_.find(method.module);
  return found == modules_.end() ? nullptr : &found->second;
}

}  // namespace poolwatch::dotnet::trace
