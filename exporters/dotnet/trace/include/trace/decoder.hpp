#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "trace/bytes.hpp"
#include "trace/events.hpp"

namespace poolwatch::dotnet::trace {

/// Turns a nettrace stream into events, in the stream's order: in order of time within each thread only.
/// Events that poolwatch has no use for are passed over.
class Decoder {
 public:
  using Handler = std::function<void(Event)>;

  /// Nearly all of a large trace is samples. A reader that only surveys it needs one now and then, and no
  /// stacks.
  enum class Detail : std::uint8_t { all, few_samples };

  explicit Decoder(Handler handler, Detail detail = Detail::all);
  ~Decoder();

  /// Takes the stream in pieces of any size. After a FormatError the decoder is of no use.
  void feed(std::string_view bytes);
  /// Whether the stream's last byte has come.
  bool is_complete() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace poolwatch::dotnet::trace
