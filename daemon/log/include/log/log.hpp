#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <variant>

#include "poolwatch/log_options.hpp"

namespace spdlog {
class logger;
}

namespace poolwatch::serving {

/// The log on standard error. Any thread may write, and none ever waits for the reader: lines go through a
/// bounded buffer to a thread of their own. (spdlog's asynchronous logger hangs at exit on a full pipe.)
class Log {
 public:
  /// A member of the line in JSON, and `name=value` in text.
  struct Field {
    std::string_view name;
    std::variant<std::string_view, double> value;
  };

  Log(LogLevel level, LogFormat format);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  /// Whatever the message and the values hold, it stays one line of text.
  void write(LogLevel level, std::string_view message, std::initializer_list<Field> fields = {}) noexcept;
  void set_level(LogLevel level);
  /// Waits for the lines so far to be written, but only briefly.
  void flush();
  std::uint64_t dropped_lines() const;

 private:
  class Sink;

  LogFormat format_;
  std::shared_ptr<Sink> sink_;
  std::unique_ptr<spdlog::logger> logger_;
};

}  // namespace poolwatch::serving
