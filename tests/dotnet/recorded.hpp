#pragma once

#include <zlib.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>

#include "analysis/analysis.hpp"
#include "proc/proc.hpp"
#include "stacks/round.hpp"
#include "trace/decoder.hpp"
#include "trace/symbols.hpp"

/// The files in recorded/, which tests/e2e/live/record.py made from the services in apps/.
namespace poolwatch::dotnet {

inline const std::filesystem::path tests_folder = DOTNET_TESTS;

/// The recorded file that has the same name as `path`.
inline std::optional<std::string> recorded_file(const std::filesystem::path& path) {
  return proc::read_file(tests_folder / "recorded" / path.filename());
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

inline std::vector<trace::Event> events_of(std::string_view stream) {
  std::vector<trace::Event> events;
  trace::Decoder([&](trace::Event event) { events.push_back(std::move(event)); }).feed(stream);
  return events;
}

inline live::Round round_of(std::string_view stream) {
  live::Round round;
  for (const trace::Event& event : events_of(stream)) round.add(event);
  return round;
}

struct StackChoices {
  std::function<std::optional<std::string>(const std::filesystem::path&)> read = recorded_file;
  std::string deps_json{};
  LibraryCode library_code{};
  trace::Motion motion = trace::Motion::asleep;
  bool has_il_maps = true;
};

inline trace::Symbols recorded_symbols(const std::string& name, const StackChoices& choices = {}) {
  const auto pdb = [read = choices.read](const trace::Module& module) {
    return read(std::filesystem::path(module.path).replace_extension(".pdb"));
  };
  const auto assembly = [read = choices.read](const trace::Module& module) { return read(module.path); };
  trace::Symbols symbols({pdb, assembly}, trace::Authors(choices.deps_json), choices.library_code);
  for (trace::Event& event : events_of(recorded_stream(name + "-rundown"))) {
    if (choices.has_il_maps || event.as<trace::IlMap>() == nullptr)
      symbols.change_code().add(std::move(event));
  }
  return symbols;
}

inline Stacks stacks_of(const live::Round& round, trace::Symbols& symbols, trace::Motion motion) {
  trace::Captured captured;
  for (const auto& [thread, sample] : round.by_thread())
    captured.threads.push_back({.id = thread, .frames = symbols.frames(*sample.stack), .motion = motion});
  analysis::Analysis analysis(std::chrono::seconds(1));
  analysis.add({.what = std::move(captured)});
  return *analysis.last_stacks();
}

inline Stacks recorded_stacks(const std::string& name, const StackChoices& choices = {}) {
  trace::Symbols symbols = recorded_symbols(name, choices);
  return stacks_of(round_of(recorded_stream(name + "-stacks")), symbols, choices.motion);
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
