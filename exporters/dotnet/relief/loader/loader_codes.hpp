#pragma once

#include <array>
#include <cstdint>

/// What the loader and poolwatch agree on. The loader answers with an HRESULT.
namespace poolwatch::dotnet::relief {

/// CORPROF_E_PROFILER_CANCEL_ACTIVATION, on which the runtime unloads the loader and frees the profiler's
/// slot.
inline constexpr std::uint32_t loaded_code = 0x80131375;
// Our own codes have the bit that is kept for customers.
inline constexpr std::uint32_t no_host_code = 0xA0DE0001;
inline constexpr std::uint32_t no_thread_code = 0xA0DE0002;
/// Plus the index of the switch that is off.
inline constexpr std::uint32_t switched_off_code = 0xA0DE0100;

/// A setting by which the owner of a program forbids what relief does.
struct OwnerSwitch {
  const char* name;
  bool is_variable;  ///< A variable is off at "0", and a property of runtimeconfig.json at "false".
};

inline constexpr std::array<OwnerSwitch, 5> owner_switches{{
    {"DOTNET_EnableDiagnostics_Profiler", true},
    {"COMPlus_EnableDiagnostics_Profiler", true},
    {"System.StartupHookProvider.IsSupported", false},
    {"System.Runtime.InteropServices.EnableConsumingManagedCodeFromNativeHosting", false},
    {"System.Diagnostics.Tracing.EventSource.IsSupported", false},
}};

}  // namespace poolwatch::dotnet::relief
