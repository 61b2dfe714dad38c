#include "address_space.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <limits>

#include "proc/proc.hpp"

namespace poolwatch::dotnet::memory {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

std::uint64_t from_hex(std::string_view digits) {
  std::uint64_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return number;
}

AddressSpace::Mapping parse_mapping(std::string_view line) {
  AddressSpace::Mapping mapping;
  mapping.start = from_hex(take_until(line, '-'));
  mapping.end = from_hex(take_until(line, ' '));
  mapping.is_executable = take_until(line, ' ').find('x') != std::string_view::npos;
  mapping.file_offset = from_hex(take_until(line, ' '));
  take_until(line, ' ');  // The device.
  take_until(line, ' ');  // The inode.
  mapping.path = line.substr(std::min(line.size(), line.find_first_not_of(' ')));
  return mapping;
}

}  // namespace

AddressSpace::AddressSpace(int pid, const ProcessMemory& memory)
    : memory_(memory), maps_(proc::read_file(proc::proc_folder(pid) / "maps").value_or("")) {
  std::error_code ignored;
  root_ = std::filesystem::read_symlink(proc::proc_folder(pid) / "root", ignored);
  if (root_ == "/") root_.clear();
  for (std::string_view lines = maps_; !lines.empty();) {
    const Mapping mapping = parse_mapping(take_until(lines, '\n'));
    // Reading a device's memory can act on the device.
    if (mapping.path.starts_with("/dev/") && !mapping.path.starts_with("/dev/shm/")) continue;
    if (mapping.is_executable || mapping.is_of_file()) mappings_.push_back(mapping);
  }
}

const AddressSpace::Mapping* AddressSpace::mapping_at(std::uint64_t address) const {
  const auto found =
      std::ranges::partition_point(mappings_, [&](const Mapping& each) { return each.end <= address; });
  return found != mappings_.end() && found->start <= address ? &*found : nullptr;
}

trace::Region AddressSpace::region_from(std::uint64_t base) {
  const auto fetch = [this, base](std::uint64_t offset, std::size_t count) -> std::string_view {
    constexpr std::size_t most_bytes = std::size_t{16} << 20;
    const std::size_t cost = sizeof(std::string) + count;
    if (cost > most_bytes - fetched_bytes_) throw trace::FormatError("a method takes over 16 MiB to name");
    fetched_bytes_ += cost;
    const std::string& bytes = fetched_.emplace_back(memory_.read_up_to(base + offset, count));
    if (bytes.size() != count) throw trace::FormatError("a part of an assembly is not mapped");
    return bytes;
  };
  return {fetch, std::numeric_limits<std::uint32_t>::max()};
}

void AddressSpace::forget_bytes() {
  fetched_.clear();
  fetched_bytes_ = 0;
}

/// The image that begins with `first`, if by its sections `mapping` is where it should be.
std::optional<MappedAssembly> AddressSpace::loaded_assembly(const Mapping& first, const Mapping& mapping,
                                                            std::uint64_t address) {
  const trace::PeImage image(region_from(first.start), trace::PeImage::Layout::loaded);
  if (image.file_offset(address - first.start) != mapping.file_offset + (address - mapping.start))
    return std::nullopt;
  return MappedAssembly{first.start, mapping.path, trace::Assembly(image)};
}

// The first section often shares its page of the file with the headers, so that several mappings begin as an
// image does.
std::optional<MappedAssembly> AddressSpace::assembly_at(std::uint64_t address) {
  constexpr std::size_t most_mappings_of_image = 32;
  const Mapping* mapping = mapping_at(address);
  if (mapping == nullptr || !mapping->is_of_file()) return std::nullopt;
  try {
    const auto index = static_cast<std::size_t>(mapping - mappings_.data());
    for (std::size_t back = 0; back <= std::min(index, most_mappings_of_image); ++back) {
      const Mapping& first = mappings_[index - back];
      if (first.path != mapping->path || first.file_offset != 0) continue;
      if (auto loaded = loaded_assembly(first, *mapping, address)) return loaded;
    }
    const std::uint64_t base = mapping->start - mapping->file_offset;
    return MappedAssembly{base, mapping->path, trace::Assembly(trace::PeImage(region_from(base)))};
  } catch (const trace::FormatError&) {
    return std::nullopt;
  }
}

trace::Module AddressSpace::module_of(const MappedAssembly& mapped) const {
  constexpr std::string_view deleted = " (deleted)";
  std::string_view path = mapped.path;
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  if (path.starts_with(root_ + '/')) path.remove_prefix(root_.size());
  return {.id = mapped.base, .path = std::string(path), .pdb_guid = mapped.assembly.pdb_guid()};
}

}  // namespace poolwatch::dotnet::memory
