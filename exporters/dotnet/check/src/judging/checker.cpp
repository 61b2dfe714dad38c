#include "check/checker.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "analysis/route_of.hpp"
#include "judging/blocking_call.hpp"
#include "judging/stays.hpp"
#include "trace/time_order.hpp"

namespace poolwatch::dotnet::check {

std::vector<trace::Provider> providers() {
  using namespace trace;
  return {sampler(), request_starts(),
          runtime_events(wait_keyword | lock_keyword | jit_keyword, Level::verbose)};
}

class Checker::State {
 public:
  State(trace::Symbols all_symbols, TestCode tests)
      : symbols(std::move(all_symbols)), tests_(std::move(tests)) {}

  void add(trace::Event event) {
    // Sorting costs less in batches.
    constexpr Duration between_batches = std::chrono::milliseconds(20);
    const auto* method = event.as<trace::Method>();
    if (event.as<trace::OrderMark>() != nullptr) {
      if (event.time - ordered_until_ >= between_batches) pass_on_until(event.time);
    } else if (event.as<trace::EventsLost>() != nullptr) {
      has_lost_events_ = true;
    } else if (method != nullptr && method->is_new) {
      symbols.forget(method->start, method->size);
      order_.add({event.time, event.thread, trace::CompilationEnded{}});
    } else if (is_of_rundown(event)) {
      symbols.change_code().add(std::move(event));
    } else {
      order_.add(std::move(event));
    }
  }

  std::vector<std::uint64_t> take_unnamed() {
    constexpr std::size_t most_asked = 100'000;
    if (asked_.size() > most_asked) asked_.clear();
    std::vector<SharedStack> stacks = stays_.stacks_in_use();
    for (auto& [key, tally] : tallies_) {
      if (std::exchange(tally.was_asked_for, true)) continue;
      std::ranges::copy(tally.stacks(), std::back_inserter(stacks));
    }
    std::vector<std::uint64_t> unnamed;
    std::unordered_set<std::size_t> seen;
    for (const SharedStack& stack : stacks) {
      if (!seen.insert(stack->hash).second) continue;
      for (const std::uint64_t address : stack->addresses) {
        if (!is_named(address) && asked_.insert(address).second) unnamed.push_back(address);
      }
    }
    return unnamed;
  }

  void end_stream() {
    pass_on_until(trace::Instant::max());
    stays_.finish();
  }

  bool wants_code_list() {
    return std::ranges::any_of(tallies_, [&](const auto& entry) {
      return hides_code(entry.second) || lacks_handler(entry.second.stay);
    });
  }

  Result finish() {
    end_stream();
    bool has_unnamed_code = false;
    for (const auto& [key, tally] : tallies_) {
      if (hides_code(tally)) {
        has_unnamed_code = true;
      } else {
        settle(tally);
      }
    }
    std::vector<Finding> findings = findings_.worst_first();
    for (Finding& finding : findings) finding.count = std::max<std::int64_t>(finding.count, 1);
    return {std::move(findings), has_lost_events_, has_unnamed_code, has_dropped_stacks_};
  }

  trace::Symbols symbols;

 private:
  /// Stays that differ only in their length.
  struct Tally {
    Stay stay{};  ///< Its length is their sum.
    std::int64_t count = 0;
    bool is_long = false;  ///< Each lasted for `long_stay` or more.
    bool was_asked_for = false;

    std::vector<SharedStack> stacks() const {
      std::vector all{stay.stack, stay.whole_stack, stay.holder_stack};
      std::erase(all, nullptr);
      return all;
    }
  };
  using Key = std::tuple<std::size_t, std::uint64_t, std::size_t, Witness, Proof, bool>;

  static bool is_of_rundown(const trace::Event& event) {
    return event.as<trace::Method>() != nullptr || event.as<trace::Module>() != nullptr ||
           event.as<trace::IlMap>() != nullptr || event.as<trace::RundownEnded>() != nullptr;
  }

  void pass_on_until(trace::Instant time) {
    ordered_until_ = time;
    for (const trace::Event& event : order_.take_until(time)) stays_.add(event);
    if (tallies_.size() >= settle_at_) settle_named();
  }

  void count(const Stay& stay) {
    const bool is_long = stay.length >= long_stay;
    const Key key{stay.stack->hash,
                  stay.whole_stack ? stay.whole_stack->addresses.back() : 0,
                  stay.holder_stack ? stay.holder_stack->hash : 0,
                  stay.witness,
                  stay.proof,
                  is_long};
    if (const auto known = tallies_.find(key); known != tallies_.end()) {
      known->second.stay.length += stay.length;
      ++known->second.count;
    } else if (tallies_.size() < most_stacks) {
      tallies_.emplace(key, Tally{stay, 1, is_long});
    } else {
      has_dropped_stacks_ = true;
    }
  }

  /// Makes room, by judging the stays whose names have come.
  void settle_named() {
    std::erase_if(tallies_, [&](const auto& entry) {
      const Tally& tally = entry.second;
      if (!is_named(tally) || lacks_handler(tally.stay)) return false;
      settle(tally);
      return true;
    });
    symbols.close_files();
    settle_at_ = tallies_.size() + stacks_between_settling;
  }

  bool is_named(std::uint64_t address) const { return symbols.code().method_at(address) != nullptr; }

  /// The innermost address may be that of a stub, which belongs to no method.
  bool is_named(const Tally& tally) const {
    return std::ranges::all_of(tally.stacks(), [&](const SharedStack& stack) {
      const std::vector<std::uint64_t>& addresses = stack->addresses;
      return (is_named(addresses.front()) || (addresses.size() > 1 && asked_.contains(addresses.front()))) &&
             std::all_of(addresses.begin() + 1, addresses.end(), [&](auto one) { return is_named(one); });
    });
  }

  analysis::ThreadStack read(const SharedStack& stack) {
    return analysis::ThreadStack(*symbols.frames(*stack));
  }

  /// Whether a frame without a name may be that of a blocking call. What a rundown leaves out is no method.
  bool hides_code(const Tally& tally) {
    if (symbols.code().has_all_modules() || is_named(tally)) return false;
    const trace::RawStack& stack = *tally.stay.stack;
    return stack.is_cut() || !is_named(stack.addresses.back()) || read(tally.stay.stack).is_in_item;
  }

  /// Whether it is a finding in a handler that was inlined, which can be looked for once all code is known.
  bool lacks_handler(const Stay& stay) {
    const analysis::ThreadStack stack = read(stay.stack);
    return !stack.site && find_blocking_call(stack, stay.witness, tests_).has_value();
  }

  /// Puts back the frame of a handler that was inlined, if the request's path tells which it is.
  analysis::ThreadStack read_with_handler(const Stay& stay) {
    analysis::ThreadStack stack = read(stay.stack);
    if (!lacks_handler(stay) || !stack.began_request || stay.request_path.empty()) return stack;
    const auto route = analysis::route_of(stay.request_path, symbols.routes());
    const auto handler = route ? symbols.handler_of(*route, stack.inlined_callee) : std::nullopt;
    if (!handler) return stack;
    const auto generated = std::ranges::find_if(stack.frames, [&](const trace::Frame& frame) {
      return frame.site.function == stack.inlined_handler;
    });
    stack.frames.insert(generated, *handler);
    return analysis::ThreadStack(stack.frames);
  }

  bool is_of_worker(const Stay& stay, const analysis::ThreadStack& stack) {
    if (stack.is_in_item || !stay.stack->is_cut()) return stack.is_in_item;
    if (stay.whole_stack) return read(stay.whole_stack).is_of_pool;
    return std::ranges::count(stack.frames, trace::Author::web_framework, &trace::Frame::author) > 0;
  }

  void settle(const Tally& tally) {
    const Stay& stay = tally.stay;
    const analysis::ThreadStack stack = read_with_handler(stay);
    if (!is_of_worker(stay, stack)) return;
    std::optional<BlockingCall> call = find_blocking_call(stack, stay.witness, tests_);
    if (!call) return;
    // Behind a holder that waits, it does not matter who else lacked a processor.
    if (stay.proof < call->needs && !(stay.holder_stack && surely_waits(read(stay.holder_stack)))) return;
    if (call->needs_long_stay && !tally.is_long) return;

    Finding& finding = call->finding;
    // One wait yields many times, so these add only to its time.
    finding.count = call->is_yielding ? 0 : tally.count;
    finding.blocked = stay.length;
    for (Caller& caller : finding.callers)
      caller.count = static_cast<int>(std::min<std::int64_t>(finding.count, std::numeric_limits<int>::max()));
    findings_.add(finding);
  }

  static constexpr std::size_t stacks_between_settling = 500;

  const TestCode tests_;
  trace::TimeOrder order_;
  trace::Instant ordered_until_{};
  StayTracker stays_{[this](const Stay& stay) { count(stay); }};
  std::map<Key, Tally> tallies_;
  std::size_t settle_at_ = stacks_between_settling;
  std::unordered_set<std::uint64_t> asked_;
  Findings findings_;
  bool has_lost_events_ = false;
  bool has_dropped_stacks_ = false;
};

Checker::Checker(trace::Symbols symbols, TestCode tests)
    : state_(std::make_unique<State>(std::move(symbols), std::move(tests))) {}
Checker::~Checker() = default;

void Checker::add(trace::Event event) { state_->add(std::move(event)); }
std::vector<std::uint64_t> Checker::take_unnamed() { return state_->take_unnamed(); }
trace::CodeMap& Checker::change_code() { return state_->symbols.change_code(); }
void Checker::end_stream() { state_->end_stream(); }
bool Checker::wants_code_list() { return state_->wants_code_list(); }
Checker::Result Checker::finish() { return state_->finish(); }

}  // namespace poolwatch::dotnet::check
