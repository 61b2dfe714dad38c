#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "terminal/counters.hpp"
#include "terminal/palette.hpp"

namespace poolwatch::terminal {

/// What `monitor` has to show.
struct View {
  std::string state{};  ///< As "Running".
  std::string error{};  ///< If there is one, the status and the rows are old.
  const Status& status;
  const std::vector<Row>& rows;
};

/// At most `height` lines, each narrower than `width`. What matters least is left out first.
std::vector<std::string> lay_out(const View& view, std::size_t width, std::size_t height,
                                 Palette palette = {});

}  // namespace poolwatch::terminal
