#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace poolwatch::counters_file {

/// One counter's value at one time, as the file spells it.
struct Row {
  std::size_t line = 0;
  std::string_view time{};
  std::string_view provider{};
  std::string_view name{};  ///< As "dotnet.process.cpu.time (s / 1 sec)[cpu.mode=user]".
  std::string_view value{};
};

using OnRow = std::function<void(const Row&)>;

/// What a file says beside its rows.
struct Envelope {
  std::string process_name{};
  bool is_cut_short = false;
};

/// Throws std::runtime_error.
[[noreturn]] void fail_at(std::size_t line, std::string_view cause);

/// A piece of the file for an error message: in quotes, printable and short.
std::string excerpt(std::string_view piece);

}  // namespace poolwatch::counters_file
