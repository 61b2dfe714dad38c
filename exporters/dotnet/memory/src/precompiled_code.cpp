#include "precompiled_code.hpp"

#include "entry_points.hpp"

namespace poolwatch::dotnet::memory {
namespace {

constexpr std::size_t runtime_function_bytes = 12;
constexpr std::uint32_t not_a_body = 0xFFFFFFFF;

enum class Section : std::uint32_t {
  runtime_functions = 102,
  method_entry_points = 103,
  exception_info = 104,
  instance_entry_points = 109,
  hot_cold_map = 120,
};

/// Empty if the image has none.
trace::Region find_section(const trace::PeImage& image, Section wanted) {
  constexpr std::size_t row_bytes = 12;
  constexpr std::size_t most_sections = 256;
  const trace::Region header = image.native_header();
  if (header.read(0, 4).take(4) != std::string_view("RTR\0", 4))
    throw trace::FormatError("it is not ReadyToRun");
  const std::size_t count = header.u32(12);
  if (count > most_sections) throw trace::FormatError("it has too many sections");
  for (trace::Bytes rows = header.read(16, count * row_bytes); !rows.empty();) {
    trace::Bytes row(rows.take(row_bytes));
    if (row.read<Section>() == wanted) return image.directory(row);
  }
  return trace::Region();
}

/// How many rows begin at or before the address. They are sorted by it.
std::size_t rows_up_to(const trace::Region& table, std::size_t row_bytes, std::uint32_t address) {
  std::size_t low = 0;
  for (std::size_t high = table.size() / row_bytes; low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (table.u32(middle * row_bytes) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace

PrecompiledCode::PrecompiledCode(const trace::PeImage& image)
    : functions_(find_section(image, Section::runtime_functions)),
      methods_with_handlers_(find_section(image, Section::exception_info)),
      knows_each_body_(find_section(image, Section::hot_cold_map).size() == 0) {
  constexpr std::size_t most_functions = 1 << 20;
  const std::size_t count = functions_.size() / runtime_function_bytes;
  if (count > most_functions) throw trace::FormatError("an image has over a million functions");
  tokens_.assign(count, not_a_body);

  const EntryPointHandler note = [&](std::uint32_t function, std::uint32_t token) {
    if (function >= count) throw trace::FormatError("a method begins with no function");
    // Methods with the same code may share it.
    const bool is_shared = tokens_[function] != not_a_body && tokens_[function] != token;
    tokens_[function] = is_shared ? 0 : token;
  };
  const trace::Region methods = find_section(image, Section::method_entry_points);
  read_method_entry_points(methods.read(0, methods.size()), note);
  try {
    const trace::Region instances = find_section(image, Section::instance_entry_points);
    if (instances.size() > 0) read_instance_entry_points(instances.read(0, instances.size()), note);
  } catch (const trace::FormatError&) {
    knows_each_body_ = false;
  }
}

bool PrecompiledCode::has_handlers(std::uint32_t start) const {
  constexpr std::size_t row_bytes = 8;
  const std::size_t rows = rows_up_to(methods_with_handlers_, row_bytes, start);
  return rows > 0 && methods_with_handlers_.u32((rows - 1) * row_bytes) == start;
}

std::optional<PrecompiledCode::Range> PrecompiledCode::method_at(std::uint32_t address) const {
  const auto start_of = [&](std::size_t function) {
    return functions_.u32(function * runtime_function_bytes);
  };
  const auto end_of = [&](std::size_t function) {
    return functions_.u32(function * runtime_function_bytes + 4);
  };
  const std::size_t rows = rows_up_to(functions_, runtime_function_bytes, address);
  if (rows == 0 || address >= end_of(rows - 1)) return std::nullopt;

  const std::size_t function = rows - 1;
  std::size_t first = function;
  while (first > 0 && tokens_[first] == not_a_body) --first;
  std::size_t last = function;
  if (knows_each_body_ && tokens_[first] != not_a_body && has_handlers(start_of(first))) {
    while (last + 1 < tokens_.size() && tokens_[last + 1] == not_a_body) ++last;
  } else {
    first = function;
  }
  return Range{start_of(first), end_of(last) - start_of(first),
               tokens_[first] == not_a_body ? 0 : tokens_[first]};
}

}  // namespace poolwatch::dotnet::memory
