#include "name_book.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

namespace poolwatch::dotnet::live {

NameBook::NameBook(std::filesystem::path file) : file_(std::move(file)) {
  std::ifstream lines(file_);
  for (std::string identity, name; lines >> identity && std::getline(lines.ignore(), name);)
    identities_[name] = identity;
}

std::string NameBook::identity_of(const std::string& name) const {
  const auto found = identities_.find(name);
  return found == identities_.end() ? "" : found->second;
}

bool NameBook::knows(const std::string& identity) const {
  return std::ranges::any_of(identities_, [&](const auto& entry) { return entry.second == identity; });
}

void NameBook::note(const std::string& name, const std::string& identity) {
  if (identity_of(name) == identity) return;
  if (identities_.size() >= most_names) identities_.clear();
  identities_[name] = identity;
  if (file_.empty()) return;

  namespace fs = std::filesystem;
  const fs::path draft = fs::path(file_) += ".new";
  std::error_code lost;
  std::ofstream lines(draft);
  fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write, lost);
  for (const auto& [known_name, known_identity] : identities_)
    lines << known_identity << ' ' << known_name << '\n';
  if (lines.flush()) fs::rename(draft, file_, lost);
}

}  // namespace poolwatch::dotnet::live
