#include "terminal/screen.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cctype>
#include <iostream>

#include "terminal/palette.hpp"

namespace poolwatch::terminal {
namespace {

winsize window_size() {
  winsize size{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
  return size.ws_row > 1 && size.ws_col > 0 ? size : winsize{24, 80, 0, 0};
}

}  // namespace

bool Screen::is_available() { return is_smart_terminal(stdout); }

Screen::Screen() {
  if (termios mode{}; tcgetattr(STDIN_FILENO, &mode) == 0) saved_mode_ = mode;
  std::cout << "\x1b[2J";
}

Screen::~Screen() {
  if (saved_mode_) tcsetattr(STDIN_FILENO, TCSANOW, &*saved_mode_);
}

int Screen::keyboard() const { return saved_mode_ ? STDIN_FILENO : -1; }

std::optional<char> Screen::read_key() {
  unsigned char key = 0;
  if (read(STDIN_FILENO, &key, 1) != 1) return std::nullopt;
  return static_cast<char>(std::tolower(key));
}

std::size_t Screen::width() { return window_size().ws_col; }

std::size_t Screen::height() { return window_size().ws_row - 1U; }

void Screen::draw(const std::vector<std::string>& lines) const {
  if (saved_mode_) {  // Every time, since the shell puts its own mode back after Ctrl-Z.
    termios mode = *saved_mode_;
    mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  // Home and wrapping off; each line over the old one, which does not flicker; erase the rest, wrapping on.
  std::string frame = "\x1b[H\x1b[?7l";
  for (const std::string& line : lines) frame += line + "\x1b[K\n";
  std::cout << frame << "\x1b[J\x1b[?7h" << std::flush;
}

}  // namespace poolwatch::terminal
