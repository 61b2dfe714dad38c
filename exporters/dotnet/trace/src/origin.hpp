#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace poolwatch::dotnet::trace {

/// The providers whose events are decoded.
enum class Origin : std::uint8_t {
  runtime,
  rundown,
  sampler,
  event_pipe,
  counters,
  meters,
  hosting,
  relief,
  other
};

inline constexpr std::array<std::string_view, static_cast<std::size_t>(Origin::other)> provider_names{
    "Microsoft-Windows-DotNETRuntime",
    "Microsoft-Windows-DotNETRuntimeRundown",
    "Microsoft-DotNETCore-SampleProfiler",
    "Microsoft-DotNETCore-EventPipe",
    "System.Runtime",
    "System.Diagnostics.Metrics",
    "Microsoft.AspNetCore.Hosting",
    "Poolwatch-Relief"};

constexpr std::string_view name_of(Origin origin) {
  return provider_names.at(static_cast<std::size_t>(origin));
}

}  // namespace poolwatch::dotnet::trace
