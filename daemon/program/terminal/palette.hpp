#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "model/verdict.hpp"

namespace poolwatch::terminal {

/// Whether the stream is a terminal that obeys escape sequences.
bool is_smart_terminal(std::FILE* stream);

/// Adds colour to text that is already printable. One that is made with no stream adds none.
class Palette {
 public:
  Palette() = default;
  /// It colours if the stream is a terminal, unless NO_COLOR is set and not empty.
  explicit Palette(std::FILE* stream);

  std::string strong(std::string_view text) const;
  std::string alarming(std::string_view text) const;
  /// Green for health, red where the pool is the bottleneck, and otherwise yellow.
  std::string as_verdict(std::string_view text, Verdict verdict) const;

 private:
  bool has_colour_ = false;
};

}  // namespace poolwatch::terminal
