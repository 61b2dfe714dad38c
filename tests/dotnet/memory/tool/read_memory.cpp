// Prints what the readers find in a real .NET process, a line of tab-separated fields for each thing.
//
//   read_memory locks PID MAJOR_VERSION
//   read_memory code PID MAJOR_VERSION <ADDRESSES
//
// Its standard error gets the processor time that the reading took.
#include <ctime>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "memory/code_reader.hpp"
#include "memory/lock_reader.hpp"
#include "proc/proc.hpp"

namespace {

using namespace poolwatch;

void report_time(std::clock_t start, std::size_t count) {
  std::cerr << static_cast<double>(std::clock() - start) * 1000 / CLOCKS_PER_SEC << " ms for " << count
            << '\n';
}

bool print_locks(int pid, int version) {
  const dotnet::memory::LockReader reader(pid, version);
  const std::vector<int> threads = proc::list_ids(proc::proc_folder(pid) / "task");
  const auto start = std::clock();
  for (const int thread : threads) {
    if (const auto wait = reader.wait_of(thread))
      std::cout << thread << '\t' << wait->lock << '\t' << wait->owner << '\n';
  }
  report_time(start, threads.size());
  return reader.can_read();
}

bool print_code(int pid, int version) {
  const dotnet::memory::CodeReader reader(pid, version);
  const std::vector<std::uint64_t> addresses(std::istream_iterator<std::uint64_t>(std::cin), {});
  const auto start = std::clock();
  const dotnet::memory::FoundCode found = reader.read(addresses);
  report_time(start, addresses.size());

  for (const auto& module : found.modules) {
    std::cout << "module\t" << module.id << '\t' << module.path << '\t' << std::hex << std::setfill('0');
    for (const char byte : module.pdb_guid) std::cout << std::setw(2) << (byte & 0xFF);
    std::cout << std::dec << '\n';
  }
  for (const auto& method : found.methods) {
    std::cout << "method\t" << method.start << '\t' << method.size << '\t' << method.token << '\t'
              << method.module << '\t' << method.type << '\t' << method.name;
    for (const auto& [native, il] : method.mappings) std::cout << '\t' << native << '\t' << il;
    std::cout << '\n';
  }
  return reader.can_read();
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() != 3) return 2;
  const auto print = arguments[0] == "locks" ? print_locks : print_code;
  return print(std::stoi(arguments[1]), std::stoi(arguments[2])) ? 0 : 1;
}
