#include "dotnet_environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "input.hpp"
#include "poolwatch/thread_pool.hpp"
#include "settings.hpp"
#include "text/text.hpp"

namespace poolwatch::config {
namespace {

class DotnetEnvironment {
 public:
  DotnetEnvironment(const Variables& variables, Config& config)
      : variables_(variables), pool_(config.server.pool), warnings_(config.warnings) {}

  void apply() {
    const Knob processors = read("DOTNET_PROCESSOR_COUNT", 10, most_processors);
    Knob min = read_thread_limit("ThreadPool_ForceMinWorkerThreads");
    Knob max = read_thread_limit("ThreadPool_ForceMaxWorkerThreads");
    if (pool_.processor_count == 0) pool_.processor_count = processors.value;
    if (pool_.min_threads != 0) min = {};
    if (pool_.max_threads != 0) max = {};

    if (max.value != 0 && min.value > max.value) {
      ignore(min, "it is above " + max.name);
      ignore(max, "it is below " + min.name);
    } else if (pool_.max_threads != 0 && min.value > pool_.max_threads) {
      ignore(min, "it is above max_threads");
    } else if (max.value != 0 && max.value < pool_.min_threads) {
      ignore(max, "it is below min_threads");
    } else {
      if (min.value != 0) pool_.min_threads = min.value;
      // A maximum that stands alone gives way to the default minimum.
      if (max.value != 0) pool_.max_threads = std::max(max.value, resolved(pool_).min_threads);
    }
  }

 private:
  struct Knob {
    std::string name{};
    int value = 0;  ///< 0: unset.
  };

  Knob read_thread_limit(const std::string& suffix) {
    const std::string prefix = variables_.contains("DOTNET_" + suffix) ? "DOTNET_" : "COMPlus_";
    return read(prefix + suffix, 16, ThreadPool::thread_ceiling);
  }

  Knob read(const std::string& name, int base, int most) {
    const auto variable = variables_.find(name);
    if (variable == variables_.end()) return {};
    Knob knob{.name = name};
    if (pool_.policy == Policy::adaptive) {
      ignore(knob, "it applies to the dotnet policies only");
      return {};
    }
    std::string digits = text::normalized(variable->second);
    if (base == 16 && digits.starts_with("0x")) digits.erase(0, 2);
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), knob.value, base);
    if (error == std::errc() && end == digits.data() + digits.size() && knob.value >= 0 &&
        knob.value <= most) {
      return knob;
    }
    const std::string expected =
        base == 16 ? fmt::format("hexadecimal, up to {:X}", most) : fmt::format("decimal, up to {}", most);
    ignore(knob, fmt::format("it must be {}, not {}", expected, quote(variable->second)));
    return {};
  }

  void ignore(const Knob& knob, std::string_view reason) {
    warnings_.push_back(fmt::format("{} is ignored: {}", knob.name, reason));
  }

  const Variables& variables_;
  Options& pool_;
  std::vector<std::string>& warnings_;
};

}  // namespace

void apply_dotnet_environment(const Variables& environment, Config& config) {
  DotnetEnvironment(environment, config).apply();
}

}  // namespace poolwatch::config
