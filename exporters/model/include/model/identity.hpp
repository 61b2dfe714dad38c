#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

namespace poolwatch {
inline namespace model {

/// Which service a source is, and where it runs. What is unknown is empty.
struct Identity {
  std::string pod_namespace{};
  std::string pod{};
  std::string container{};
  std::string workload{};  ///< Such as its Deployment. On a host, its systemd service or its path.
  std::string version{};   ///< The service's own.

  /// Each member, with the name that it has as a label and as a field of the API.
  std::array<std::pair<std::string_view, std::string_view>, 5> labels() const {
    return {{{"namespace", pod_namespace},
             {"pod", pod},
             {"container", container},
             {"workload", workload},
             {"version", version}}};
  }
};

}  // namespace model
}  // namespace poolwatch
