#include "relief/hook.hpp"

#include <fcntl.h>

#include <cerrno>
#include <system_error>

#include "embedded.hpp"
#include "new_file.hpp"

namespace poolwatch::dotnet::relief {

void save_hook(const std::filesystem::path& path) {
  if (exists(path) && !is_regular_file(path))
    throw std::system_error(EEXIST, std::generic_category(), "not a regular file");
  const std::filesystem::path place = absolute(path).parent_path();
  const proc::Descriptor folder(open(place.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder.is_open()) throw std::system_error(errno, std::generic_category());
  const NewFile file(folder, assembly_bytes());
  std::filesystem::rename(place / file.name(), path);
}

}  // namespace poolwatch::dotnet::relief
