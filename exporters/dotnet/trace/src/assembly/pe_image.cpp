#include "trace/pe_image.hpp"

#include <algorithm>
#include <utility>

namespace poolwatch::dotnet::trace {
namespace {

constexpr std::size_t directory_bytes = 8;

}  // namespace

PeImage::PeImage(Region bytes, Layout layout) : bytes_(std::move(bytes)), layout_(layout) {
  constexpr std::size_t header_pointer_at = 0x3C;
  constexpr std::uint16_t pe32_plus = 0x20B;
  constexpr std::size_t section_bytes = 40;
  constexpr std::size_t most_sections = 96;

  const Region header = bytes_.from(bytes_.u32(header_pointer_at));
  if (header.read(0, 4).take(4) != std::string_view("PE\0\0", 4)) throw FormatError("it is not an assembly");
  const std::size_t section_count = header.u16(6);
  if (section_count > most_sections) throw FormatError("it has more than 96 sections");
  const Region optional_header = header.from(24);
  directories_ = optional_header.from(optional_header.u16(0) == pe32_plus ? 112 : 96);

  for (Bytes table = optional_header.read(header.u16(20), section_count * section_bytes); !table.empty();) {
    Bytes row = Bytes(table.take(section_bytes)).at(8);
    const std::uint32_t loaded_size = row.u32();
    const std::uint32_t address = row.u32();
    const std::uint32_t size = std::min(loaded_size, row.u32());
    sections_.push_back({address, size, row.u32()});
  }
}

const PeImage::Section* PeImage::section_with(std::uint64_t address) const {
  for (const Section& section : sections_) {
    if (address >= section.address && address - section.address < section.size) return &section;
  }
  return nullptr;
}

Region PeImage::at(std::uint32_t address) const {
  const Section* section = section_with(address);
  if (section == nullptr) throw FormatError("an address is in no section");
  const std::uint32_t start = layout_ == Layout::file ? section->file_offset : section->address;
  return bytes_.part(start, section->size).from(address - section->address);
}

std::optional<std::uint64_t> PeImage::file_offset(std::uint64_t address) const {
  const Section* section = section_with(address);
  if (section == nullptr) return std::nullopt;
  return address - section->address + section->file_offset;
}

Region PeImage::directory(Bytes address_and_size) const {
  const std::uint32_t address = address_and_size.u32();
  const std::uint32_t size = address_and_size.u32();
  return size == 0 ? Region() : at(address).part(0, size);
}

Region PeImage::cli_header() const {
  constexpr std::size_t cli_directory = 14;
  return directory(directories_.read(cli_directory * directory_bytes, directory_bytes));
}

Region PeImage::metadata() const { return directory(cli_header().read(8, directory_bytes)); }

Region PeImage::native_header() const { return directory(cli_header().read(64, directory_bytes)); }

std::optional<Region> PeImage::debug_data(DebugEntry type) const {
  constexpr std::size_t debug_directory = 6;
  constexpr std::size_t entry_bytes = 28;
  constexpr std::size_t most_entries = 64;
  const Region table = directory(directories_.read(debug_directory * directory_bytes, directory_bytes));
  for (Bytes entries = table.read_up_to(0, most_entries * entry_bytes); !entries.empty();) {
    Bytes entry = Bytes(entries.take(entry_bytes)).at(12);
    if (entry.read<DebugEntry>() != type) continue;
    const std::uint32_t size = entry.u32();
    return at(entry.u32()).part(0, size);
  }
  return std::nullopt;
}

}  // namespace poolwatch::dotnet::trace
