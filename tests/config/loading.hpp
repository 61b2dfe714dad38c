#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "config/config.hpp"

namespace poolwatch::config {

using namespace std::chrono_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Loads the text from a file whose name ends in "test.toml".
inline Config load_text(const std::string& text, const Variables& environment = {},
                        const Variables& flags = {}) {
  struct File {
    std::string path = ::testing::TempDir() + std::to_string(getpid()) + "-test.toml";
    ~File() { std::filesystem::remove(path); }
  } const file;
  std::ofstream(file.path, std::ios::binary) << text;
  return load({.file = file.path, .environment = environment, .flags = flags});
}

/// The message with which `action` is refused.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(accepted)";
}

inline std::string refusal(const std::string& text, const Variables& environment = {},
                           const Variables& flags = {}) {
  return refusal_of([&] { load_text(text, environment, flags); });
}

/// A file, and words that its refusal must hold.
struct Mistake {
  std::string text;
  std::vector<std::string> words;
};

inline void expect_refusals(const std::vector<Mistake>& mistakes) {
  for (const Mistake& mistake : mistakes) {
    const std::string message = refusal(mistake.text);
    for (const std::string& words : mistake.words) EXPECT_THAT(message, HasSubstr(words)) << mistake.text;
  }
}

}  // namespace poolwatch::config
