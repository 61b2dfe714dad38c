#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace poolwatch::dotnet::live {

/// Which instance last had each source's name. With a file, that outlasts a restart of poolwatch, so that
/// each instance finds its own history again.
class NameBook {
 public:
  static constexpr std::size_t most_names = 10'000;

  /// With an empty path it keeps no file. One that cannot be read or written only costs that memory.
  explicit NameBook(std::filesystem::path file);

  /// Empty if none has had it.
  std::string fingerprint_of(const std::string& name) const;
  bool knows(const std::string& fingerprint) const;
  void note(const std::string& name, const std::string& fingerprint);

 private:
  std::filesystem::path file_;
  std::map<std::string, std::string> fingerprints_;  ///< By name.
};

}  // namespace poolwatch::dotnet::live
