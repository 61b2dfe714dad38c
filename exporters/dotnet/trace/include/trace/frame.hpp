#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/stacks.hpp"

namespace poolwatch::dotnet::trace {

/// A stack as the runtime gives it.
struct RawStack {
  /// The runtime leaves out the outer frames beyond these.
  static constexpr std::size_t most_frames = 100;

  std::vector<std::uint64_t> addresses{};  ///< Innermost first.
  std::size_t hash = 0;

  bool is_cut() const { return addresses.size() >= most_frames; }
};

/// Whose code a frame is, from the least likely to be what the user can change to the most.
enum class Author : std::uint8_t {
  runtime,
  web_framework,  ///< ASP.NET Core.
  generated,
  package,  ///< From NuGet, or named by --library-code.
  user,
};

/// What a statement calls that leaves no frame of its own.
enum class HiddenCall : std::uint8_t {
  unknown,
  lock,
  native,
  mutex,  ///< On a stack, Mutex.WaitOne looks like the wait for any handle.
};

struct Frame {
  Site site{};
  Author author = Author::runtime;
  bool has_source = false;  ///< Its module has a PDB, though this frame may have no line.
  bool is_async = false;    ///< It is the body of an async method or an iterator.
  // These come from its IL, and so are unknown without the assembly's file.
  std::optional<bool> is_in_endless_loop{};
  HiddenCall calls = HiddenCall::unknown;
  // These are known only of the user's code and of packages.
  std::string assembly{};     ///< As "Shop.dll".
  std::string source_path{};  ///< On the machine that built it.
};

/// Innermost first.
using Frames = std::vector<Frame>;

}  // namespace poolwatch::dotnet::trace
