#include "replay.hpp"

#include <boost/json/parse.hpp>

#include "analysis/analysis.hpp"
#include "diagnosis/tracker.hpp"
#include "formats/bodies.hpp"
#include "formats/json_values.hpp"

namespace poolwatch::dotnet::corpus {
namespace {

class Player {
 public:
  void play(const trace::Event& event) { analysis_.add(event); }
  void play(const ActBegan& began) { acts_.push_back(began.time); }
  void play(const Observed& observed) {
    Snapshot snapshot{.source = source_};
    if (observed.failure.empty()) {
      snapshot.pool = analysis_.observe(observed.time);
      tracker_.add({.time = Time(observed.time), .pool = *snapshot.pool});
    } else {
      tracker_.fail(Time(observed.time), observed.failure);
    }
    if (acts_.empty()) return;
    snapshot.findings = tracker_.findings();
    const std::deque<Episode> episodes = tracker_.timeline().episodes;
    moments.push_back({acts_.size() - 1, in_seconds(observed.time - acts_.back()),
                       boost::json::parse(formats::status_body(snapshot))});
    if (!episodes.empty()) moments.back().episode = formats::episode_json(episodes.back());
  }

  std::vector<Moment> moments;

 private:
  const SourceInfo source_{
      .name = "Scenarios", .kind = SourceKind::dotnet, .period = std::chrono::seconds(1)};
  analysis::Analysis analysis_{source_.period};
  diagnosis::Tracker tracker_{{source_}, Time()};
  std::vector<trace::Instant> acts_;
};

}  // namespace

std::vector<Moment> replay(const Tape& tape) {
  Player player;
  for (const auto& entry : tape) std::visit([&](const auto& one) { player.play(one); }, entry);
  return std::move(player.moments);
}

}  // namespace poolwatch::dotnet::corpus
