#include "judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <stdexcept>
#include <vector>

namespace poolwatch::dotnet::corpus {
namespace {

using boost::json::value;
using Texts = std::vector<std::string>;

/// An incident's backlog takes up to 3 s to drain, and the vote takes 3 s more to follow.
constexpr double seconds_to_clear = 6;

bool has(const Texts& texts, const std::string& text) {
  return std::ranges::find(texts, text) != texts.end();
}

/// Null where there is nothing.
value field(const value& parent, std::string_view pointer) {
  boost::json::error_code missing;
  const value* found = parent.find_pointer(pointer, missing);
  return found == nullptr ? value() : *found;
}

std::string text_at(const value& parent, std::string_view pointer) {
  const value text = field(parent, pointer);
  return text.is_string() ? std::string(text.get_string()) : "";
}

/// "File.cs:LINE", or empty for a site with no line.
std::string line_at(const value& parent, std::string_view pointer) {
  const value site = field(parent, pointer);
  const value line = field(site, "/line");
  return line.is_null() ? "" : fmt::format("{}:{}", text_at(site, "/file"), line.to_number<int>());
}

Texts lines_of(const value& places) {
  Texts lines;
  if (!places.is_array()) return lines;
  for (const value& place : places.get_array()) lines.push_back(line_at(place, "/site"));
  return lines;
}

/// Empty if the status or episode blames only lines that have a part in the trouble.
std::string innocent_line(const value& said, const Truth& truth) {
  std::string culprit = line_at(said, "/culprit/site");
  if (!culprit.empty() && !has(truth.lines, culprit) && !has(truth.holders, culprit) &&
      !has(truth.deadlock, culprit))
    return culprit;
  std::string holder = line_at(said, "/culprit/waits_for/holder/site");
  if (!holder.empty() && !has(truth.holders, holder) && !has(truth.deadlock, holder)) return holder;
  for (const std::string& member : lines_of(field(said, "/deadlocks/0"))) {
    if (!member.empty() && !has(truth.deadlock, member)) return member;
  }
  return "";
}

bool has_waiters(const value& status, const std::string& queue) {
  return std::ranges::any_of(status.at("resources").as_array(), [&](const value& resource) {
    return text_at(resource, "/name").starts_with(queue) && resource.at("waiters").to_number<int>() > 0;
  });
}

/// The parts of the truth that a status does not tell.
Texts untold(const value& status, const Truth& truth) {
  Texts missing;
  const auto expect = [&](bool is_told, std::string_view what, const Texts& wanted) {
    if (!is_told && !wanted.empty()) missing.push_back(fmt::format("{} {}", what, fmt::join(wanted, ", ")));
  };
  const auto expect_line = [&](std::string_view pointer, const Texts& wanted) {
    expect(has(wanted, line_at(status, pointer)), pointer, wanted);
  };
  expect(has(truth.verdicts, text_at(status, "/verdict")), "verdict", truth.verdicts);
  if (text_at(status, "/verdict") != "healthy") expect_line("/culprit/site", truth.lines);
  expect_line("/culprit/waits_for/holder/site", truth.holders);
  expect_line("/culprit/waits_for/library_call", truth.library_calls);
  expect(std::ranges::is_permutation(lines_of(field(status, "/deadlocks/0")), truth.deadlock), "deadlock",
         truth.deadlock);
  expect(lines_of(field(status, "/culprit/callers")) == truth.callers, "callers", truth.callers);
  for (const std::string& queue : truth.queues) expect(has_waiters(status, queue), "queue", {queue});
  const std::string words = text_at(status, "/summary") + " " + text_at(status, "/advice");
  for (const std::string& text : truth.says)
    expect(words.find(text) != std::string::npos, "the words", {text});
  for (const auto& wanted : truth.fields)
    expect(field(status, wanted.key()) == wanted.value(), wanted.key(), {serialize(wanted.value())});
  return missing;
}

class ActJudge {
 public:
  ActJudge(const Truth& truth, const Truth* previous, Judgement& judgement)
      : truth_(truth), previous_(previous), judgement_(judgement) {
    judgement_.seconds_to_truth.reset();
  }

  void add(const Moment& moment) {
    const std::string verdict = text_at(moment.status, "/verdict");
    const bool may_linger = previous_ != nullptr && moment.seconds < seconds_to_clear;
    const bool is_alarm = verdict != "healthy" && verdict != "compensating";
    if (is_alarm && !truth_.is_incident() && !(may_linger && previous_->is_incident()))
      fault("false_alarm", moment, verdict);

    const bool is_right = has(truth_.verdicts, verdict);
    if (truth_.is_incident() && was_right_ && !is_right) fault("missed", moment, "it turned to " + verdict);
    was_right_ |= is_right;

    const std::string innocent = innocent_line(moment.status, truth_);
    if (!innocent.empty() && !(may_linger && innocent_line(moment.status, *previous_).empty()))
      fault("wrong_line", moment, innocent);

    const std::string all = serialize(moment.status) + serialize(moment.episode);
    for (const std::string& text : truth_.never) {
      if (all.find(text) != std::string::npos) fault("forbidden", moment, text);
    }
    if (!judgement_.seconds_to_truth && untold(moment.status, truth_).empty())
      judgement_.seconds_to_truth = moment.seconds;
  }

  void end(const Moment& last) {
    if (truth_.is_incident()) {
      if (!was_right_) return fault("missed", last, "it is not " + truth_.verdicts.front());
      if (last.episode.is_null()) fault("incomplete", last, "no episode");
      if (const std::string innocent = innocent_line(last.episode, truth_); !innocent.empty())
        fault("wrong_line", last, innocent + " in the episode");
    }
    if (const Texts missing = untold(last.status, truth_); !missing.empty())
      fault("incomplete", last, fmt::format("it lacks {}", fmt::join(missing, "; ")));
  }

 private:
  void fault(const std::string& kind, const Moment& moment, const std::string& what) {
    judgement_.faults.try_emplace(
        kind, fmt::format("{}, {:.1f} s into act {}: {} {}", what, moment.seconds, moment.act + 1,
                          text_at(moment.status, "/summary"), text_at(moment.status, "/advice")));
  }

  const Truth& truth_;
  const Truth* previous_;
  Judgement& judgement_;
  bool was_right_ = false;
};

}  // namespace

Judgement judge(std::span<const Truth> acts, std::span<const Moment> moments) {
  Judgement judgement;
  for (std::size_t act = 0; act < acts.size(); ++act) {
    const auto of_act = std::ranges::equal_range(moments, act, {}, &Moment::act);
    if (of_act.empty()) throw std::runtime_error(fmt::format("nothing was said in act {}", act + 1));
    ActJudge act_judge(acts[act], act > 0 ? &acts[act - 1] : nullptr, judgement);
    for (const Moment& moment : of_act) act_judge.add(moment);
    act_judge.end(of_act.back());
  }
  return judgement;
}

}  // namespace poolwatch::dotnet::corpus
