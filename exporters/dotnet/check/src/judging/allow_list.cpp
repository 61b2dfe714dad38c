#include "check/allow_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>

#include "text/text.hpp"

namespace poolwatch::dotnet::check {
namespace {

std::string entry_in(std::string_view line, std::size_t number) {
  const std::string words = text::trimmed(line.substr(0, line.find('#')));
  if (words.empty()) return "";
  const std::size_t gap = std::min(words.find_first_of(" \t"), words.size());
  const std::string kind = words.substr(0, gap);
  const std::string method = text::trimmed(words.substr(gap));

  std::array<std::string_view, static_cast<std::size_t>(WaitKind::other) + 1> kinds;
  for (std::size_t at = 0; at < kinds.size(); ++at) kinds.at(at) = to_string(static_cast<WaitKind>(at));
  if (method.empty() || std::ranges::count(kinds, kind) == 0) {
    throw std::invalid_argument(fmt::format(
        R"({}: "{}" is not a kind and a method, as "task OrdersController.Get". The kinds are {})", number,
        text::printable(words.substr(0, 200)), fmt::join(kinds, ", ")));
  }
  return kind + ' ' + method;
}

std::set<std::string> entries_for(const std::vector<Finding>& findings) {
  std::set<std::string> entries;
  for (const Finding& finding : findings) entries.insert(allow_entry(finding));
  return entries;
}

}  // namespace

std::string allow_entry(const Finding& finding) {
  // The compiler numbers lambdas, and a generated method is numbered as the program runs.
  std::string method = text::printable(finding.site.function);
  const std::string unnumbered = method.substr(0, method.find_last_not_of("0123456789") + 1);
  if (unnumbered.ends_with(".lambda") || unnumbered == "lambda_method") method = unnumbered;
  std::ranges::replace(method, '#', '_');
  return fmt::format("{} {}", to_string(finding.kind()), text::trimmed(method));
}

AllowList::AllowList(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty()) return;
  for (const std::string_view line : text::split(text, '\n'))
    lines_.push_back({std::string(line), entry_in(line, lines_.size() + 1)});
}

bool AllowList::allows(const Finding& finding) const {
  return std::ranges::count(lines_, allow_entry(finding), &Line::entry) > 0;
}

std::vector<AllowList::Entry> AllowList::unused_by(const std::vector<Finding>& findings) const {
  const std::set<std::string> used = entries_for(findings);
  std::vector<Entry> unused;
  int number = 0;
  for (const Line& line : lines_) {
    ++number;
    if (!line.entry.empty() && !used.contains(line.entry)) unused.push_back({number, line.entry});
  }
  return unused;
}

std::string AllowList::rewritten_for(const std::vector<Finding>& findings) const {
  std::set<std::string> unwritten = entries_for(findings);
  std::string text;
  if (lines_.empty())
    text = "# The blocking calls that `poolwatch check --allow` accepts, by kind and method.\n";
  for (const Line& line : lines_) {
    if (line.entry.empty() || unwritten.erase(line.entry) > 0) text += line.text + '\n';
  }
  for (const std::string& entry : unwritten) text += entry + '\n';
  return text;
}

}  // namespace poolwatch::dotnet::check
