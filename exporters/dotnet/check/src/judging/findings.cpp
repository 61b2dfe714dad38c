#include "check/findings.hpp"

#include <algorithm>
#include <functional>

namespace poolwatch::dotnet::check {

void Findings::add(const Finding& finding) {
  const auto [entry, is_new] =
      by_line_.try_emplace({finding.source_path, finding.site, finding.kind()}, finding);
  if (is_new) return;
  Finding& sum = entry->second;
  if (sum.count == 0) sum.frames = finding.frames;
  sum.count += finding.count;
  sum.blocked += finding.blocked;
  for (const Caller& caller : finding.callers) {
    const auto known = std::ranges::find(sum.callers, caller.site, &Caller::site);
    if (known == sum.callers.end()) {
      sum.callers.push_back(caller);
    } else {
      known->count += caller.count;
    }
  }
  std::ranges::stable_sort(sum.callers, std::greater(), &Caller::count);
}

std::vector<Finding> Findings::worst_first() const {
  std::vector<Finding> all;
  all.reserve(by_line_.size());
  for (const auto& [line, finding] : by_line_) all.push_back(finding);
  std::ranges::stable_sort(all, std::greater(), &Finding::blocked);
  return all;
}

}  // namespace poolwatch::dotnet::check
