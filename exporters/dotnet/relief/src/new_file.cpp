#include "new_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <random>
#include <system_error>

namespace poolwatch::dotnet::relief {

NewFile::NewFile(const proc::Descriptor& folder, std::string_view content) : folder_(folder) {
  std::random_device random;
  name_ = fmt::format("poolwatch-relief-{:08x}{:08x}", random(), random());
  // O_EXCL also refuses to follow a link.
  const proc::Descriptor file(
      openat(folder.number(), name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
  if (!file.is_open()) throw std::system_error(errno, std::generic_category());
  errno = ENOSPC;  // A short write sets none.
  if (write(file.number(), content.data(), content.size()) == std::ssize(content) &&
      fchmod(file.number(), 0444) == 0)
    return;
  const int error = errno;
  unlinkat(folder.number(), name_.c_str(), 0);
  throw std::system_error(error, std::generic_category());
}

NewFile::~NewFile() { unlinkat(folder_.number(), name_.c_str(), 0); }

}  // namespace poolwatch::dotnet::relief
