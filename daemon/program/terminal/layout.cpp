#include "terminal/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

/// In the order in which lines are given up.
enum class Worth : std::uint8_t {
  spacing,
  said_elsewhere,
  idle_lane,
  busy_lane,
  figure,
  advice,
  key_figure,
  verdict
};

struct Line {
  std::string text;
  Worth worth;
  double weight = 0;  ///< Among those of the same worth.
};

void add_wrapped(std::vector<Line>& lines, std::string_view text, std::size_t width, Worth worth) {
  if (text.empty()) return;
  const std::string safe = text::printable(text);
  lines.push_back({"", worth});
  for (const std::string_view word : text::split(safe, ' ')) {
    if (!lines.back().text.empty() && lines.back().text.size() + 1 + word.size() >= width)
      lines.push_back({"", worth});
    lines.back().text += fmt::format("{}{:.{}}", lines.back().text.empty() ? "" : " ", word, width - 1);
  }
}

Worth worth_of(const Row& row) {
  if (row.tags.starts_with("lane=")) return row.value > 0 ? Worth::busy_lane : Worth::idle_lane;
  if (row.tags.starts_with("verdict=") || row.tags.starts_with("cpu.mode=")) return Worth::said_elsewhere;
  const bool is_of_pool = row.name.starts_with("dotnet.thread_pool.") || row.name.starts_with("ThreadPool");
  return is_of_pool ? Worth::key_figure : Worth::figure;
}

void add_table(std::vector<Line>& lines, const View& view, std::size_t width) {
  constexpr std::size_t widest = 98;
  constexpr std::size_t margins = 7;  // The indent, a gap, and the last column.
  std::string_view provider;
  for (const Row& row : view.rows) {
    if (std::exchange(provider, row.provider) != row.provider) {
      lines.push_back({fmt::format("[{}]", provider), Worth::key_figure});
    }
    const std::string value = fmt::format("{}{}", row.value, view.error.empty() ? "" : " (old)");
    const std::size_t name_width =
        std::max(std::min(width, widest), margins + value.size()) - margins - value.size();
    const Worth worth = worth_of(row);
    lines.push_back({fmt::format("    {0:<{1}.{1}}  {2}", row.label(), name_width, value), worth,
                     worth == Worth::busy_lane ? row.value : 0});
  }
}

/// Returns whether it has left out something that says more than the rest.
bool shorten(std::vector<Line>& lines, std::size_t height) {
  bool has_lost = false;
  while (lines.size() + (has_lost ? 1 : 0) > std::max<std::size_t>(height, 2)) {
    const auto least = std::min_element(lines.rbegin(), lines.rend(), [](const Line& a, const Line& b) {
      return std::pair(a.worth, a.weight) < std::pair(b.worth, b.weight);
    });
    has_lost |= least->worth >= Worth::busy_lane;
    lines.erase(std::prev(least.base()));
  }
  return has_lost;
}

}  // namespace

std::vector<std::string> lay_out(const View& view, std::size_t width, std::size_t height, Palette palette) {
  std::vector<Line> lines{{"Press p to pause, r to resume, q to quit.", Worth::said_elsewhere, 1}};
  const std::string title = text::printable(fmt::format("    Status: {} ({})", view.state, view.status.name));
  lines.push_back({fmt::format("{:.{}}", title, width - 1), Worth::verdict});
  add_wrapped(lines, view.error, width, Worth::verdict);
  lines.push_back({"", Worth::spacing});
  const std::size_t summary_start = lines.size();
  add_wrapped(lines, (view.error.empty() ? "" : "(old) ") + view.status.diagnosis.summary, width,
              Worth::verdict);
  if (view.error.empty()) {
    for (Line& line : std::span(lines).subspan(summary_start))
      line.text = palette.as_verdict(line.text, view.status.diagnosis.verdict);
    add_wrapped(lines, view.status.diagnosis.advice, width, Worth::advice);
  }
  lines.push_back({"", Worth::spacing});
  add_table(lines, view, width);

  if (shorten(lines, height))
    lines.push_back({"... (enlarge the window, or choose --counters)", Worth::verdict});
  std::vector<std::string> texts(lines.size());
  std::ranges::transform(lines, texts.begin(), &Line::text);
  return texts;
}

}  // namespace poolwatch::terminal
