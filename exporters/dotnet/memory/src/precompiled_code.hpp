#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/pe_image.hpp"

namespace poolwatch::dotnet::memory {

/// The methods of a ReadyToRun image. A method is a run of *runtime functions*: its body, then its exception
/// handlers. Each member throws FormatError.
class PrecompiledCode {
 public:
  struct Range {
    std::uint32_t start = 0;  ///< From the image's base.
    std::uint32_t size = 0;
    std::uint32_t token = 0;  ///< 0 if it is unknown.
  };

  /// It holds 4 bytes for each function, of at most a million.
  explicit PrecompiledCode(const trace::PeImage& image);

  std::optional<Range> method_at(std::uint32_t address) const;

 private:
  bool has_handlers(std::uint32_t start) const;

  trace::Region functions_;
  trace::Region methods_with_handlers_;
  std::vector<std::uint32_t> tokens_;  ///< For each function.
  bool knows_each_body_;               ///< Otherwise a function without a token need not be a handler.
};

}  // namespace poolwatch::dotnet::memory
