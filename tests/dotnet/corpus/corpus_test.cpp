#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "judge.hpp"
#include "replay.hpp"

// To record a scenario again: tests/bench/run.sh record NAME
namespace poolwatch::dotnet::corpus {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Each is named SCENARIO.RUNTIME.gz.
std::vector<std::filesystem::path> recordings() {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(CORPUS "/recorded"), {});
  std::ranges::sort(files);
  return files;
}

std::string scenario_of(const std::filesystem::path& recording) { return recording.stem().stem(); }

TEST(DotnetCorpus, EachRecordingGetsItsTruth) {
  const auto truths = read_truths();
  for (const auto& file : recordings()) {
    const std::vector<Truth>& acts = truths.at(scenario_of(file));
    auto faults = judge(acts, replay(read_tape(file))).faults;
    for (const std::string& kind : acts.front().known_faults)
      EXPECT_EQ(faults.erase(kind), 1) << file << " no longer has its known fault";
    EXPECT_THAT(faults, IsEmpty()) << file;
  }
}

TEST(DotnetCorpus, EachScenarioIsRecordedAndAThirdAreHealthy) {
  const auto files = recordings();
  std::size_t healthy = 0;
  for (const auto& [name, acts] : read_truths()) {
    EXPECT_EQ(std::ranges::count(files, name, scenario_of), 1) << name;
    if (std::ranges::none_of(acts, &Truth::is_incident)) ++healthy;
  }
  EXPECT_GE(files.size(), 50);
  EXPECT_GE(3 * healthy, files.size());
}

TEST(DotnetCorpus, NoRecordingHoldsAPathOfTheMachineThatMadeIt) {
  for (const auto& file : recordings()) {
    const std::string text = read_gzip(file);
    for (const char* part : {".dll", ".pdb", "/tmp", "/home", "/root"})
      EXPECT_THAT(text, Not(HasSubstr(part))) << file;
  }
}

/// The kinds of fault in the recording of one scenario, if the truth were that of another.
std::vector<std::string> faults_if(const std::string& recorded, const std::string& supposed) {
  const auto files = recordings();
  const auto file = std::ranges::find(files, recorded, scenario_of);
  if (file == files.end()) throw std::runtime_error("no recording of " + recorded);
  std::vector<std::string> kinds;
  for (const auto& [kind, text] : judge(read_truths().at(supposed), replay(read_tape(*file))).faults)
    kinds.push_back(kind);
  return kinds;
}

TEST(DotnetCorpus, TheJudgeFindsEachKindOfFault) {
  using ::testing::Contains;
  EXPECT_THAT(faults_if("sleep", "timers"), Contains("false_alarm"));
  EXPECT_THAT(faults_if("timers", "sleep"), Contains("missed"));
  EXPECT_THAT(faults_if("sleep", "result"), Contains("wrong_line"));
  EXPECT_THAT(faults_if("sleep", "two-causes"), Contains("incomplete"));
  EXPECT_THAT(faults_if("convoy", "native-listeners-starve"), Contains("forbidden"));
}

}  // namespace
}  // namespace poolwatch::dotnet::corpus
