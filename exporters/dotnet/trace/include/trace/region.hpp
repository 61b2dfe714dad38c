#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include "trace/bytes.hpp"

namespace poolwatch::dotnet::trace {

/// A range of foreign bytes that are fetched only when asked for, so that one reader serves both a file that
/// we hold and an image in another process's memory. Whatever would pass the end throws FormatError.
class Region {
 public:
  /// Gives exactly `count` bytes, or throws FormatError. They stay valid while their reader uses them.
  using Fetch = std::function<std::string_view(std::uint64_t offset, std::size_t count)>;

  Region(Fetch fetch, std::uint64_t size) : fetch_(std::move(fetch)), size_(size) {}
  explicit Region(std::string_view all = {})
      : Region([all](std::uint64_t offset, std::size_t count) { return all.substr(offset, count); },
               all.size()) {}

  std::uint64_t size() const { return size_; }

  Region part(std::uint64_t offset, std::uint64_t count) const {
    require(offset, count);
    Region part = *this;
    part.start_ += offset;
    part.size_ = count;
    return part;
  }
  Region from(std::uint64_t offset) const { return part(offset, size_ - offset); }

  Bytes read(std::uint64_t offset, std::uint64_t count) const {
    require(offset, count);
    return Bytes(fetch_(start_ + offset, count));
  }
  /// Fewer bytes if the region ends before.
  Bytes read_up_to(std::uint64_t offset, std::uint64_t count) const {
    return read(offset, std::min(count, size_ - offset));
  }

  std::uint16_t u16(std::uint64_t offset) const { return read(offset, 2).u16(); }
  std::uint32_t u32(std::uint64_t offset) const { return read(offset, 4).u32(); }

 private:
  void require(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size_ || count > size_ - offset)
      throw FormatError("an offset points past the end of the data");
  }

  Fetch fetch_;
  std::uint64_t start_ = 0;
  std::uint64_t size_;
};

}  // namespace poolwatch::dotnet::trace
