#include "terminal/palette.hpp"

#include <fmt/color.h>
#include <unistd.h>

#include <cstdlib>

namespace poolwatch::terminal {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string styled_if(bool has_colour, fmt::text_style style, std::string_view text) {
  return has_colour ? fmt::format(style, "{}", text) : std::string(text);
}

fmt::terminal_color colour_of(Verdict verdict) {
  if (verdict == Verdict::healthy) return fmt::terminal_color::green;
  if (verdict == Verdict::unknown || !is_unhealthy(verdict)) return fmt::terminal_color::yellow;
  return fmt::terminal_color::red;
}

}  // namespace

bool is_smart_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) == 1 && variable("TERM") != "dumb";
}

Palette::Palette(std::FILE* stream)
    : has_colour_(is_smart_terminal(stream) && variable("NO_COLOR").empty()) {}

std::string Palette::strong(std::string_view text) const {
  return styled_if(has_colour_, fmt::emphasis::bold, text);
}

std::string Palette::alarming(std::string_view text) const {
  return styled_if(has_colour_, fmt::fg(fmt::terminal_color::red), text);
}

std::string Palette::as_verdict(std::string_view text, Verdict verdict) const {
  return styled_if(has_colour_, fmt::fg(colour_of(verdict)), text);
}

}  // namespace poolwatch::terminal
