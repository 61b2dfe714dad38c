#include "check/allow_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <stdexcept>
#include <tuple>

#include "text/text.hpp"

namespace poolwatch::dotnet::check {
namespace {

/// Takes " x3" off the end. Returns 1 if there is no such count.
int take_count(std::string& words) {
  const std::size_t gap = words.find_last_of(" \t");
  if (gap == std::string::npos || words[gap + 1] != 'x') return 1;
  int count = 0;
  const char* const end = words.data() + words.size();
  const auto [rest, error] = std::from_chars(words.data() + gap + 2, end, count);
  if (error != std::errc() || rest != end) return 1;
  words.resize(gap);
  return count;
}

std::string entry_in(const std::string& words, std::size_t number) {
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

/// How many lines of code each entry stands for.
std::map<std::string, int> count_lines(const std::vector<Finding>& findings) {
  std::set<std::string> methods_with_lines;
  for (const Finding& finding : findings) {
    if (finding.site.line > 0) methods_with_lines.insert(allow_entry(finding) + finding.site.function);
  }
  std::map<std::string, int> counts;
  std::set<std::tuple<std::string, std::string, Site>> counted;
  for (const Finding& finding : findings) {
    const std::string entry = allow_entry(finding);
    // Precompiled code has no lines until the JIT replaces it, so one call may be found in both ways.
    if (finding.site.line == 0 && methods_with_lines.contains(entry + finding.site.function)) continue;
    // A generated method has another number in each process.
    const Site site = entry.ends_with(" lambda_method") ? Site() : finding.site;
    if (counted.emplace(entry, finding.source_path, site).second) ++counts[entry];
  }
  return counts;
}

std::string with_count(const std::string& entry, int count) {
  return count == 1 ? entry : fmt::format("{} x{}", entry, count);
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
  if (text.find('\0') != std::string_view::npos)
    throw std::invalid_argument("1: it is UTF-16 or not text; save it as UTF-8");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty()) return;
  for (const std::string_view line : text::split(text, '\n')) {
    const Line& parsed = lines_.emplace_back(parse(line, lines_.size() + 1));
    accepted_[parsed.entry] = std::max(accepted_for(parsed.entry), parsed.accepted);
  }
}

AllowList::Line AllowList::parse(std::string_view text, std::size_t number) {
  Line line{.text = std::string(text)};
  std::string words = text::trimmed(text.substr(0, text.find('#')));
  if (words.empty()) return line;
  line.accepted = take_count(words);
  if (line.accepted < 1) throw std::invalid_argument(fmt::format("{}: a count is x1 or more", number));
  line.entry = entry_in(words, number);
  return line;
}

int AllowList::accepted_for(const std::string& entry) const {
  const auto found = accepted_.find(entry);
  return found == accepted_.end() ? 0 : found->second;
}

std::vector<Finding> AllowList::not_allowed(std::vector<Finding> findings) const {
  const std::map<std::string, int> found = count_lines(findings);
  std::erase_if(findings, [&](const Finding& finding) {
    const std::string entry = allow_entry(finding);
    return found.at(entry) <= accepted_for(entry);
  });
  return findings;
}

std::vector<AllowList::Mismatch> AllowList::mismatches(const std::vector<Finding>& findings) const {
  std::map<std::string, int> found = count_lines(findings);
  std::vector<Mismatch> all;
  int number = 0;
  for (const Line& line : lines_) {
    ++number;
    if (line.entry.empty()) continue;
    const int accepted = accepted_for(line.entry);
    if (found[line.entry] != accepted) all.push_back({number, line.entry, accepted, found[line.entry]});
  }
  return all;
}

std::string AllowList::rewritten_for(const std::vector<Finding>& findings) const {
  std::map<std::string, int> unwritten = count_lines(findings);
  std::string text;
  if (lines_.empty())
    text = "# The blocking calls that `poolwatch check --allow` accepts, by kind and method.\n";
  for (const Line& line : lines_) {
    const auto found = unwritten.extract(line.entry);
    if (line.entry.empty() || (found && found.mapped() == line.accepted)) {
      text += line.text + '\n';
    } else if (found) {
      const std::string_view words = std::string_view(line.text).substr(0, line.text.find('#'));
      const std::string comment = line.text.substr(words.find_last_not_of(" \t\r") + 1);
      text += with_count(line.entry, found.mapped()) + comment + '\n';
    }
  }
  for (const auto& [entry, count] : unwritten) text += with_count(entry, count) + '\n';
  return text;
}

}  // namespace poolwatch::dotnet::check
