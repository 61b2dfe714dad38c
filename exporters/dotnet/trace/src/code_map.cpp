#include "trace/code_map.hpp"

#include <algorithm>
#include <utility>

#include "trace/names.hpp"

namespace poolwatch::dotnet::trace {

std::string written_name(const Method& method) {
  return method.is_dynamic ? method.name : source_name(method.type, method.name);
}

std::optional<std::uint32_t> il_offset_at(const Method& method, std::uint64_t address) {
  const auto& mappings = method.mappings;
  // The address is that of the instruction after the call, which may belong to the next statement.
  const auto after =
      std::ranges::lower_bound(mappings, address - method.start, {}, &Method::Mapping::native_offset);
  return after == mappings.begin() ? std::nullopt : std::optional(std::prev(after)->il_offset);
}

void CodeMap::add(const Event& event) {
  enum : std::uint32_t { method_event = 144, il_map_event = 150, module_event = 154 };
  if (event.type.provider != "Microsoft-Windows-DotNETRuntimeRundown") return;
  bytes_ += sizeof(Method) + event.payload.size();
  if (bytes_ > most_bytes) throw FormatError("the list of methods takes more than 256 MiB");

  if (event.type.id == method_event) add_method(event.payload);
  if (event.type.id == il_map_event) add_mappings(event.payload);
  if (event.type.id == module_event) add_module(event.payload);
}

void CodeMap::add_method(Bytes payload) {
  const std::uint64_t id = payload.u64();
  Method method;
  method.module = payload.u64();
  method.start = payload.u64();
  method.size = payload.u32();
  method.token = payload.u32();
  method.is_dynamic = (payload.u32() & 1) != 0;
  method.type = payload.text();
  method.name = payload.text();
  if (std::exchange(mapped_method_, 0) == id) method.mappings = std::exchange(mappings_, {});
  methods_.push_back(std::move(method));
}

void CodeMap::add_mappings(Bytes payload) {
  mapped_method_ = payload.u64();
  payload.skip(9);  // Which version of its IL, and which region of its code.
  const std::size_t count = payload.u16();
  Bytes il_offsets(payload.take(count * sizeof(std::int32_t)));

  mappings_.clear();
  while (!il_offsets.empty()) {
    const auto il_offset = il_offsets.read<std::int32_t>();
    const std::uint32_t native_offset = payload.u32();
    // The others are the prolog, the epilog, and code that belongs to no statement.
    if (il_offset >= 0) mappings_.push_back({native_offset, static_cast<std::uint32_t>(il_offset)});
  }
}

void CodeMap::add_module(Bytes payload) {
  Module& module = modules_[payload.u64()];
  payload.skip(16);  // Its assembly and its flags.
  module.path = payload.text();
  payload.skip_text();  // Its native image.
  payload.skip(2);
  module.pdb_guid = payload.take(16);
}

void CodeMap::finish() {
  std::ranges::sort(methods_, {}, &Method::start);
  for (Method& method : methods_)
    std::ranges::stable_sort(method.mappings, {}, &Method::Mapping::native_offset);
}

const Method* CodeMap::method_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(methods_, address, {}, &Method::start);
  if (after == methods_.begin()) return nullptr;
  const Method& method = *std::prev(after);
  // A call that is the last instruction returns to the end.
  return address - method.start <= method.size ? &method : nullptr;
}

const Module* CodeMap::module_of(const Method& method) const {
  const auto found = modules_.find(method.module);
  return found == modules_.end() ? nullptr : &found->second;
}

}  // namespace poolwatch::dotnet::trace
