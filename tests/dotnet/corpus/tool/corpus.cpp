// The programs behind `tests/bench/run.sh accuracy` and `record`.
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <iostream>
#include <mutex>
#include <thread>

#include "judge.hpp"
#include "live/roster.hpp"
#include "live/session.hpp"
#include "replay.hpp"
#include "sampling/sampler.hpp"

namespace poolwatch::dotnet::corpus {
namespace {

namespace json = boost::json;

constexpr std::string_view usage =
    R"(corpus record PID FILE   watches until its input ends; each line of input begins an act
corpus replay FILE       prints what poolwatch says at each moment of a recording
corpus judge SCENARIO    reads such moments, and prints the faults in them
)";

/// Any thread may use it.
class Recorder {
 public:
  void add(Tape::value_type entry) {
    const std::scoped_lock lock(mutex_);
    tape_.push_back(std::move(entry));
  }
  void write(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    write_tape(tape_, file);
  }

 private:
  std::mutex mutex_;
  Tape tape_;
};

/// Notes when the source is observed.
class NotedSource : public Source {
 public:
  NotedSource(std::shared_ptr<Source> source, std::shared_ptr<Recorder> recorder)
      : Source(source->info()), source_(std::move(source)), recorder_(std::move(recorder)) {}

  Observation observe(Depth depth) override try {
    Observation seen = source_->observe(depth);
    recorder_->add(Observed{live::now()});
    return seen;
  } catch (const std::exception& error) {
    recorder_->add(Observed{live::now(), error.what()});
    throw;
  }
  std::optional<Stacks> capture_stacks() override { return source_->capture_stacks(); }

 private:
  const std::shared_ptr<Source> source_;
  const std::shared_ptr<Recorder> recorder_;
};

void record(int pid, const std::string& file) {
  const auto recorder = std::make_shared<Recorder>();
  live::Roster roster({.pids = {pid}},
                      {.on_event = [recorder](const trace::Event& event) { recorder->add(event); }});
  const sampling::Sampler sampler(std::make_shared<NotedSource>(roster.scan().sources.at(0), recorder));
  while (sampler.timeline().changes.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::cout << "watching\n" << std::flush;
  for (std::string line; std::getline(std::cin, line);) recorder->add(ActBegan{live::now()});
  recorder->write(file);
}

void print_replay(const std::string& file) {
  for (const Moment& moment : replay(read_tape(file))) {
    std::cout << json::object{{"act", moment.act},
                              {"seconds", moment.seconds},
                              {"status", moment.status},
                              {"episode", moment.episode}}
              << '\n';
  }
}

void print_judgement(const std::string& scenario) {
  std::vector<Moment> moments;
  for (std::string line; std::getline(std::cin, line);) {
    const json::value moment = json::parse(line);
    moments.push_back({moment.at("act").to_number<std::size_t>(), moment.at("seconds").to_number<double>(),
                       moment.at("status"), moment.at("episode")});
  }
  const Judgement judgement = judge(read_truths().at(scenario), moments);
  json::object printed{{"faults", json::value_from(judgement.faults)}};
  if (judgement.seconds_to_truth) printed["seconds_to_truth"] = *judgement.seconds_to_truth;
  std::cout << printed << '\n';
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 3 && words[0] == "record") {
    record(std::stoi(words[1]), words[2]);
  } else if (words.size() == 2 && words[0] == "replay") {
    print_replay(words[1]);
  } else if (words.size() == 2 && words[0] == "judge") {
    print_judgement(words[1]);
  } else {
    std::cerr << usage;
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace poolwatch::dotnet::corpus

int main(int count, char** words) try {
  return poolwatch::dotnet::corpus::run({words + 1, words + count});
} catch (const std::exception& error) {
  std::cerr << "corpus: " << error.what() << '\n';
  return 1;
}
