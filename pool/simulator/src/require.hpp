#pragma once

#include <stdexcept>
#include <string>

namespace poolwatch::simulator {

inline void require(bool condition, const char* complaint) {
  if (!condition) throw std::invalid_argument(std::string("cannot simulate ") + complaint);
}

}  // namespace poolwatch::simulator
