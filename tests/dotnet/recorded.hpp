#pragma once

#include <zlib.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>

#include "proc/proc.hpp"
#include "stacks/grouping.hpp"
#include "stacks/round.hpp"
#include "trace/pdb.hpp"

/// The files in recorded/, which tests/e2e/live/record.py made from the services in apps/.
namespace poolwatch::dotnet {

inline const std::filesystem::path tests_folder = DOTNET_TESTS;

/// The recorded file that has the same name as `path`.
inline std::optional<std::string> recorded_file(const std::filesystem::path& path) {
  return read_file(tests_folder / "recorded" / path.filename());
}

inline std::string recorded_stream(const std::string& name) {
  gzFile file = gzopen((tests_folder / "recorded" / (name + ".nettrace.gz")).c_str(), "rb");
  if (file == nullptr) throw std::runtime_error("no recording " + name);
  std::string stream;
  std::array<char, 65536> piece{};
  for (int count = 0; (count = gzread(file, piece.data(), piece.size())) > 0;)
    stream.append(piece.data(), count);
  gzclose(file);
  return stream;
}

/// Gives each event of the stream to a new Consumer.
template <typename Consumer>
Consumer consume(std::string_view stream) {
  Consumer consumer;
  NettraceReader([&](const Event& event) { consumer.add(event); }).feed(stream);
  return consumer;
}

/// Each worker in the recordings is asleep.
inline Stacks recorded_stacks(const std::string& name, const Symbols::FileReader& files = recorded_file,
                              const std::set<std::string>& packages = {}, Rest rest = Rest::on_futex) {
  Symbols symbols(consume<CodeMap>(recorded_stream(name + "-rundown")), packages, files);
  const auto round = consume<Round>(recorded_stream(name + "-stacks"));
  std::vector<SeenWorker> workers;
  for (const auto& [thread, sample] : round.by_thread()) {
    WorkerStack stack(symbols.frames(sample.addresses), rest);
    if (stack.is_of_pool) workers.push_back({.stack = stack, .request_path = stack.inlined_handler});
  }
  return group_workers(workers);
}

/// The line of that source file which ends in "// holds: MARK".
inline Site marked_site(const std::string& function, const std::filesystem::path& source,
                        const std::string& mark) {
  std::ifstream file(tests_folder / "apps" / source);
  int number = 1;
  for (std::string line; std::getline(file, line); ++number) {
    if (line.ends_with("// holds: " + mark)) return {function, source.filename(), number};
  }
  throw std::runtime_error("no line is marked " + mark);
}

}  // namespace poolwatch::dotnet
