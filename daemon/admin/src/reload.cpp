#include "admin/reload.hpp"

#include <stdexcept>
#include <string>

namespace poolwatch::serving {

void reload_each(std::initializer_list<std::function<void()>> steps) {
  std::string reasons;
  for (const auto& step : steps) {
    try {
      step();
    } catch (const std::invalid_argument& refusal) {
      reasons += (reasons.empty() ? "" : "; ") + std::string(refusal.what());
    }
  }
  if (!reasons.empty()) throw std::invalid_argument(reasons);
}

}  // namespace poolwatch::serving
