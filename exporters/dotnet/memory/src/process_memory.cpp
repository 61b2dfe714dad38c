#include "memory/process_memory.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "proc/proc.hpp"

namespace poolwatch::dotnet::memory {

ProcessMemory::ProcessMemory(int pid)
    : file_(open((proc::proc_folder(pid) / "mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

std::string ProcessMemory::read_up_to(std::uint64_t address, std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(std::max<ssize_t>(0, pread(file_.number(), bytes.data(), count, static_cast<off_t>(address))));
  return bytes;
}

}  // namespace poolwatch::dotnet::memory
