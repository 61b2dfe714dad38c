#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <source_location>
#include <string>
#include <utility>

namespace poolwatch {

namespace detail {
class ResourceState;
/// The thread that asked, and a serial number.
using TicketId = std::pair<pid_t, std::uint64_t>;
}  // namespace detail

enum class ResourceKind : std::uint8_t {
  permits,  ///< Units that are taken and given back, such as the connections of a pool.
  lock,     ///< One unit, which only its holder gives back. A cycle of these is a deadlock.
  service,  ///< Something that is called. A ticket is held for the length of a call.
};

struct ResourceOptions {
  std::string name{};
  int capacity = 0;  ///< How many units there are; 0 for unknown or no limit. A lock has 1.
  ResourceKind kind = ResourceKind::permits;
};

/// Gives a name to something that work waits for, so that the diagnosis can say who holds it. It only records
/// waiters and holders: the waiting is done by the thing itself.
///
///     auto ticket = resource.request();      // waiting
///     auto connection = their_pool.take();
///     ticket.acquired();                     // holding, until the ticket is destroyed
///
/// It is shown with each pool or probe whose work has asked for it, and until then with all of them.
/// Resources of one name are shown as one. Any thread may use it, and its tickets may outlive it.
class Resource {
 public:
  /// A wait for one unit, and then the unit. It may move to another thread, but is for one at a time.
  class Ticket {
   public:
    Ticket() = default;
    Ticket(Ticket&&) noexcept = default;
    Ticket& operator=(Ticket other) noexcept;
    ~Ticket();

    /// Ends the wait. Does nothing the second time, or on an empty ticket.
    void acquired() noexcept;

   private:
    friend Resource;

    std::shared_ptr<detail::ResourceState> resource_;
    detail::TicketId id_;
  };

  /// Throws std::invalid_argument for an empty name, a negative capacity, or a lock with several units.
  explicit Resource(ResourceOptions options);
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;
  ~Resource();

  /// The ticket belongs to the lane of the calling work, and to the line `where`.
  [[nodiscard]] Ticket request(std::source_location where = std::source_location::current()) const;

 private:
  std::shared_ptr<detail::ResourceState> state_;
};

}  // namespace poolwatch
