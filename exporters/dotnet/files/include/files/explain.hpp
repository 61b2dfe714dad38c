#pragma once

#include <filesystem>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "model/library_code.hpp"
#include "model/snapshot.hpp"

/// Replays a saved trace or a file of counters through the analysis and the diagnosis.
namespace poolwatch::dotnet::files {

/// what() says what is wrong with the file, and what to do about it.
class FileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ExplainOptions {
  std::vector<std::filesystem::path> symbol_folders{};  ///< Searched with their subfolders.
  LibraryCode library_code{};
  std::function<void(double share_done)> on_progress{};
};

/// A time in which the verdict stayed the same.
struct Spell {
  Verdict verdict{};
  Time start{};
  Time end{};
};

/// What happened, as far as the file tells.
struct Account {
  Snapshot worst{};  ///< The moment of the worst verdict at which work waited longest.
  std::vector<Spell> spells{};
  Timeline timeline{};
  std::vector<std::string> notes{};  ///< Sentences on what the file could not tell.
};

/// Throws FileError.
Account explain(const std::filesystem::path& file, const ExplainOptions& options);

}  // namespace poolwatch::dotnet::files
