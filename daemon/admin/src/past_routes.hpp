#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "http/message.hpp"
#include "http/side_port.hpp"
#include "recording/recorder.hpp"
#include "recording/source_history.hpp"
#include "sampling/watchlist.hpp"
#include "side_thread.hpp"

namespace poolwatch::serving {

/// The routes of docs/admin-api.md that look back. Their answers are large, so they are built and compressed
/// off the port's thread: on one thread if they need the disk, which may hang, and on another if not. Members
/// throw HttpError.
class PastRoutes {
 public:
  /// `recorder` is null if there is no recording.
  PastRoutes(sampling::Watchlist& sources, sampling::Endings& endings, const recording::Recorder* recorder);

  void recorded(const Message& request, const SidePort::Reply& reply);
  void history(const Message& request, const SidePort::Reply& reply);
  void episodes(const Message& request, const SidePort::Reply& reply);
  void episode(const Message& request, const SidePort::Reply& reply);
  void report(const Message& request, const SidePort::Reply& reply);

  static constexpr std::string_view episode_pattern = "/api/episodes/{id}";

 private:
  using Answer = std::function<Response(const recording::SourceHistory&)>;

  /// An episode, if the request is about one, picks the source where the request names none.
  void answer(const Message& request, std::optional<std::uint64_t> episode, const SidePort::Reply& reply,
              Answer from_past);
  /// Calls `respond` with the recording, or with null if there is none or it cannot be read.
  void consult(const Message& request, const SidePort::Reply& reply,
               std::function<void(const recording::Reader*)> respond);
  /// For an answer that needs no disk.
  void build(const Message& request, const SidePort::Reply& reply, std::function<void()> respond);

  sampling::Watchlist& sources_;
  sampling::Endings& endings_;
  const recording::Recorder* recorder_;
  std::optional<SideThread> reader_;
  SideThread builder_{"pw-reports"};
};

}  // namespace poolwatch::serving
