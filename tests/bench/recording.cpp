// recording_bench FOLDER DAYS: records so many generated days of a busy source, with as long a retention, and
// prints the folder's size and the slowest of many questions.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "formats/bodies.hpp"
#include "recording/source_history.hpp"
#include "recording/writer.hpp"

namespace {

using namespace poolwatch;
using namespace std::chrono_literals;

constexpr Time start{1'800'000'000s};
constexpr std::chrono::seconds between_episodes{30};

/// Every figure is known and changes each second, and an episode begins twice a minute.
class BusySource {
 public:
  Timeline hour_from(Time from) {
    Timeline hour;
    for (Time time = from; time < from + 1h; time += 1s) hour.history.push_back(point_at(time));
    for (Time time = from; time < from + 1h; time += between_episodes)
      hour.episodes.push_back(episode_at(time));
    hour.changes.push_back({from, ChangeKind::limits, "Changed the maximum from 1024 to 2048"});
    return hour;
  }

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }

 private:
  float figure() { return static_cast<float>(below(1'000'000)) / 997; }

  Point point_at(Time time) {
    return {time,
            below(60'000) * 1ms,
            below(100'000),
            below(1000),
            WorkerStates{below(64), below(900)},
            64,
            1024,
            figure(),
            figure(),
            figure(),
            figure(),
            figure(),
            Verdict::starved};
  }

  Episode episode_at(Time time) {
    const Site site{"Shop.Orders.OrderRepository.LoadWithLinesAndCustomer", "OrderRepository.cs", 88};
    const StackGroup group{17, "GET /orders/{id}", site, WaitsFor{WaitKind::task}, std::vector(30, site)};
    Episode episode{
        .id = ++episodes_,
        .start = time,
        .end = time + 1s + below(25'000) * 1ms,
        .ongoing = false,
        .diagnosis = {.verdict = Verdict::starved,
                      .culprit = Culprit{group.lane, "orders.cpp:12", "futex_wait", site, group.waits_for},
                      .summary = std::string(220, 's'),
                      .advice = std::string(280, 'a')},
        .stacks = std::make_shared<Stacks>(Stacks{std::vector(5, group)})};
    for (int i = 0; i < 70; ++i) episode.points.push_back(point_at(time + i * 100ms));
    return episode;
  }

  std::mt19937 random_{1};
  std::uint64_t episodes_ = 0;
};

double mib_in(const std::filesystem::path& folder) {
  std::uintmax_t bytes = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) bytes += file.file_size();
  return static_cast<double>(bytes) / (1 << 20);
}

/// As the admin port answers: from opening the file to the JSON text.
double ms_to_answer(const std::filesystem::path& folder, recording::Span span) {
  const auto began = std::chrono::steady_clock::now();
  const recording::Reader reader(folder);
  formats::stretch_body(recording::SourceHistory::recorded(reader, "shop", {}).stretch(span));
  return 1000 * in_seconds(std::chrono::steady_clock::now() - began);
}

void run(const std::filesystem::path& folder, std::chrono::days length) {
  BusySource source;
  recording::Writer writer(folder, length);
  double most_mib = 0;
  for (Time time = start; time < start + length; time += 1h) {
    writer.write({{"shop", {SourceKind::pool, source.hour_from(time)}}}, 0);
    writer.maintain(time + 1h, 1h);
    most_mib = std::max(most_mib, mib_in(folder));
  }

  const auto seconds = static_cast<int>(length / 1s);
  double slowest = ms_to_answer(folder, {});
  for (int i = 0; i < 200; ++i) {
    // Ends and lengths of every order of size.
    const Time to = start + length - (source.below(seconds) >> source.below(16)) * 1s;
    slowest = std::max(slowest, ms_to_answer(folder, {to - (seconds >> source.below(14)) * 1s, to}));
  }
  fmt::print("mib {:.1f}\nslowest_ms {:.1f}\n", most_mib, slowest);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: poolwatch_recording_bench FOLDER DAYS");
  run(arguments[1], std::chrono::days(std::stoi(arguments[2])));
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
