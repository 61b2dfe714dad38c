#pragma once

#include <string>
#include <string_view>

#include "proc/descriptor.hpp"

namespace poolwatch::dotnet::relief {

/// A file with a random name, which everybody may read and nobody may write. The name is removed with this
/// object.
class NewFile {
 public:
  /// The folder must outlive it. Throws std::system_error.
  NewFile(const proc::Descriptor& folder, std::string_view content);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  const std::string& name() const { return name_; }

 private:
  const proc::Descriptor& folder_;
  std::string name_;
};

}  // namespace poolwatch::dotnet::relief
