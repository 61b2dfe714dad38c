#pragma once

#include <string>
#include <vector>

#include "model/stacks.hpp"
#include "stacks/worker_stack.hpp"

namespace poolwatch::dotnet {

struct SeenWorker {
  WorkerStack stack;
  std::string request_path{};  ///< Where it has no site, and the path is known.
  Duration unmoved_for{};
};

Stacks group_workers(const std::vector<SeenWorker>& workers);

}  // namespace poolwatch::dotnet
