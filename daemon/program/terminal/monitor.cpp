#include <fmt/format.h>

#include <iostream>

#include "terminal/layout.hpp"
#include "terminal/screen.hpp"
#include "terminal/watch.hpp"
#include "text/duration.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

std::string state_of(const Watch& watch, bool is_paused) {
  if (is_paused) return "Paused";
  if (watch.error().empty()) return watch.status().is_draining ? "Draining" : "Running";
  return fmt::format("Lost the {}; still trying. Figures are {} old",
                     watch.status().kind == SourceKind::dotnet ? "source" : "daemon",
                     text::spoken(watch.age()));
}

void monitor_on_screen(Watch& watch) {
  const Screen screen;
  Status status;
  std::vector<Row> rows;
  bool is_paused = false;
  for (auto event = Watch::Event::reading; event != Watch::Event::end;
       event = watch.next(screen.keyboard())) {
    if (event == Watch::Event::key) {
      const char key = Screen::read_key().value_or('q');
      if (key == 'q') return;
      is_paused = key == 'p' || (is_paused && key != 'r');
    }
    if (!is_paused) {
      status = watch.status();
      rows = watch.rows();
    }
    screen.draw(lay_out({state_of(watch, is_paused), watch.error(), status, rows}, Screen::width(),
                        Screen::height(), Palette(stdout)));
  }
}

/// Every line stands alone, for grep.
void monitor_in_lines(Watch& watch) {
  for (auto event = Watch::Event::reading; event != Watch::Event::end && std::cout; event = watch.next()) {
    if (event == Watch::Event::lost) {
      std::cerr << "poolwatch: " << text::printable(watch.error()) << '\n';
      continue;
    }
    const Status& status = watch.status();
    const std::string time = timestamp(status.time);
    std::cout << time << ' ' << to_string(status.diagnosis.verdict) << ": "
              << text::printable(status.diagnosis.summary) << '\n';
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
