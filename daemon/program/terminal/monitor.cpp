#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <utility>

#include "terminal/screen.hpp"
#include "terminal/watch.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

using Lines = std::vector<std::string>;

void add_wrapped(Lines& lines, std::string_view text, std::size_t width) {
  const std::string safe = exporters::printable(text);
  lines.emplace_back();
  for (const std::string_view word : exporters::split(safe, ' ')) {
    if (!lines.back().empty() && lines.back().size() + 1 + word.size() >= width) lines.emplace_back();
    lines.back() += fmt::format("{}{}", lines.back().empty() ? "" : " ", word);
  }
}

void add_table(Lines& lines, const std::vector<Row>& rows, std::size_t width) {
  constexpr std::size_t margins = 18;  // The indent, a gap and the value.
  const std::size_t name_width = std::clamp(width, margins + 10, margins + 80) - margins - 1;
  std::string_view provider;
  for (const Row& row : rows) {
    if (std::exchange(provider, row.provider) != row.provider) lines.push_back(fmt::format("[{}]", provider));
    lines.push_back(fmt::format("    {0:<{1}.{1}}  {2:>12}", row.label(), name_width, row.value));
  }
}

Lines screen_lines(const Watch& watch) {
  const std::size_t width = Screen::width();
  Lines lines{"Press p to pause, r to resume, q to quit.", "    Status: Running", ""};
  if (!watch.error().empty()) {
    lines[1] = "    Status: Lost the daemon; still trying";
    add_wrapped(lines, watch.error(), width);
    return lines;
  }
  add_wrapped(lines, watch.status().summary, width);
  add_wrapped(lines, watch.status().advice, width);
  lines.emplace_back();
  add_table(lines, watch.rows(), width);
  return lines;
}

void monitor_on_screen(Watch& watch) {
  const Screen screen;
  Lines lines;
  bool is_paused = false;
  for (auto event = Watch::Event::reading; event != Watch::Event::end;
       event = watch.next(screen.keyboard())) {
    if (event == Watch::Event::key) {
      const char key = Screen::read_key().value_or('q');
      if (key == 'q') return;
      is_paused = key == 'p' || (is_paused && key != 'r');
    }
    if (is_paused) {
      lines[1] = "    Status: Paused";
    } else {
      lines = screen_lines(watch);
    }
    screen.draw(lines);
  }
}

/// Every line stands alone, for grep.
void monitor_in_lines(Watch& watch) {
  for (auto event = Watch::Event::reading; event != Watch::Event::end && std::cout; event = watch.next()) {
    if (event == Watch::Event::lost) {
      std::cerr << "poolwatch: " << watch.error() << '\n';
      continue;
    }
    const DaemonStatus& status = watch.status();
    const std::string time = timestamp(status.time_ms);
    std::cout << time << ' ' << exporters::printable(status.verdict + ": " + status.summary) << '\n';
    for (const Row& row : watch.rows()) {
      std::cout << fmt::format("{} [{}] {} {}\n", time, row.provider, row.label(), row.value);
    }
    std::cout.flush();
  }
}

}  // namespace

int run_monitor(const WatchOptions& options) try {
  Watch watch(options);
  Screen::is_available() ? monitor_on_screen(watch) : monitor_in_lines(watch);
  return 0;
} catch (const NoStatus& error) {
  return report(error);
}

}  // namespace poolwatch::terminal
