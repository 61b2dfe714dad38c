#include "name_book.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

namespace poolwatch::dotnet::live {

NameBook::NameBook(std::filesystem::path file) : file_(std::move(file)) {
  std::ifstream lines(file_);
  for (std::string fingerprint, name; lines >> fingerprint && std::getline(lines.ignore(), name);)
    fingerprints_[name] = fingerprint;
}

std::string NameBook::fingerprint_of(const std::string& name) const {
  const auto found = fingerprints_.find(name);
  return found == fingerprints_.end() ? "" : found->second;
}

bool NameBook::knows(const std::string& fingerprint) const {
  return std::ranges::any_of(fingerprints_, [&](const auto& entry) { return entry.second == fingerprint; });
}

void NameBook::note(const std::string& name, const std::string& fingerprint) {
  if (fingerprint_of(name) == fingerprint) return;
  if (fingerprints_.size() >= most_names) fingerprints_.clear();
  fingerprints_[name] = fingerprint;
  if (file_.empty()) return;

  namespace fs = std::filesystem;
  const fs::path draft = fs::path(file_) += ".new";
  std::error_code lost;
  std::ofstream lines(draft);
  fs::permissions(draft, fs::perms::owner_read | fs::perms::owner_write, lost);
  for (const auto& [known_name, known_fingerprint] : fingerprints_)
    lines << known_fingerprint << ' ' << known_name << '\n';
  if (lines.flush()) fs::rename(draft, file_, lost);
}

}  // namespace poolwatch::dotnet::live
