#pragma once

#include <termios.h>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace poolwatch::terminal {

/// The terminal on standard output, and its keys as they are pressed. It is left as it was found.
class Screen {
 public:
  /// Whether standard output is a terminal that can be redrawn.
  static bool is_available();

  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  /// The descriptor to wait on for a key; -1 if standard input is no terminal.
  int keyboard() const;
  /// In lower case. Nothing once the terminal has hung up.
  static std::optional<char> read_key();

  static std::size_t width();
  /// Less the line that the cursor rests on.
  static std::size_t height();
  /// Replaces what is shown.
  void draw(const std::vector<std::string>& lines) const;

 private:
  std::optional<termios> saved_mode_;
};

}  // namespace poolwatch::terminal
