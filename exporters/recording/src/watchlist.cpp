#include "recording/watchlist.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::exporters {

template <class Test>
void Watchlist::remove_if(Test test) {
  std::vector<std::shared_ptr<Recorder>> removed;  // They end outside the lock, since that may take a while.
  const std::lock_guard lock(mutex_);
  const auto leaving =
      std::ranges::stable_partition(recorders_, [&](const auto& one) { return !test(*one); });
  std::ranges::move(leaving, std::back_inserter(removed));
  recorders_.erase(leaving.begin(), leaving.end());
}

void Watchlist::add(std::shared_ptr<Source> source, Position position) {
  const std::lock_guard adding(adding_);
  if (const auto namesake = find(source->info().name)) {
    namesake->snapshot();  // Finds out whether it has just ended.
    if (!namesake->has_ended()) {
      throw std::invalid_argument(fmt::format(
          "poolwatch: a pool named \"{}\" is watched already; give each its own name in its options",
          printable(source->info().name)));
    }
  }
  auto recorder = std::make_shared<Recorder>(std::move(source), options_);
  const std::lock_guard lock(mutex_);
  recorders_.insert(position == Position::first ? recorders_.begin() : recorders_.end(), std::move(recorder));
}

void Watchlist::remove(std::string_view name) {
  remove_if([&](const Recorder& recorder) { return recorder.info().name == name; });
}

void Watchlist::clear() {
  remove_if([](const Recorder&) { return true; });
}

std::vector<std::shared_ptr<Recorder>> Watchlist::recorders() {
  remove_if([](const Recorder& recorder) { return recorder.has_ended(); });
  const std::lock_guard lock(mutex_);
  return recorders_;
}

std::shared_ptr<Recorder> Watchlist::find(std::string_view name) {
  // As it is shown, since that is the form in which a client has it.
  const auto all = recorders();
  const auto found =
      std::ranges::find(all, valid_utf8(name), [](const auto& one) { return valid_utf8(one->info().name); });
  return found == all.end() ? nullptr : *found;
}

}  // namespace poolwatch::exporters
