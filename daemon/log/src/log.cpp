#include "log/log.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <boost/json/serialize.hpp>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "text/text.hpp"

namespace poolwatch::serving {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
  switch (level) {
    case LogLevel::debug: return spdlog::level::debug;
    case LogLevel::info: return spdlog::level::info;
    case LogLevel::warn: return spdlog::level::warn;
    case LogLevel::error: return spdlog::level::err;
    case LogLevel::off: break;
  }
  return spdlog::level::off;
}

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text::valid_utf8(text)));
}

std::string as_member(const Log::Field& field) {
  if (const auto* number = std::get_if<double>(&field.value))
    return fmt::format(",\"{}\":{}", field.name, *number);
  return fmt::format(",\"{}\":{}", field.name, json_string(std::get<std::string_view>(field.value)));
}

std::string as_pair(const Log::Field& field) {
  if (const auto* number = std::get_if<double>(&field.value))
    return fmt::format(" {}={}", field.name, *number);
  const std::string text = text::printable(std::get<std::string_view>(field.value));
  // Quoted where it could pass for more fields, or for none.
  const bool is_one_word = !text.empty() && text.find_first_of(" \"=") == std::string::npos;
  return fmt::format(" {}={}", field.name, is_one_word ? text : json_string(text));
}

/// Returns what could not be written.
std::string_view write_to_stderr(std::string_view text) {
  while (!text.empty()) {
    if (const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size()); written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // Whoever shares the descriptor has made it non-blocking.
      pollfd output{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
      ::poll(&output, 1, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  return text;
}

}  // namespace

class Log::Sink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  /// The writing thread's body.
  void write_until_closed() {
    // A closed pipe then fails the write, and leaves the process and its signal handlers alone.
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);

    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return is_closed_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      const std::string lines = std::exchange(waiting_, {});
      lock.unlock();
      dropped += std::ranges::count(write_to_stderr(lines), '\n');
      lock.lock();
      unwritten_bytes_ -= lines.size();
      changed_.notify_all();
    }
  }

  bool wait_until_written() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, flush_patience, [this] { return unwritten_bytes_ == 0; });
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  std::atomic<std::uint64_t> dropped = 0;
  std::thread writer;

 private:
  static constexpr std::size_t capacity = 262'144;
  static constexpr std::chrono::milliseconds flush_patience{500};

  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    if (unwritten_bytes_ + line.size() > capacity) {
      ++dropped;
      return;
    }
    waiting_.append(line.data(), line.size());
    unwritten_bytes_ += line.size();
    changed_.notify_all();
  }
  void flush_() override {}

  std::condition_variable changed_;
  std::string waiting_;
  std::size_t unwritten_bytes_ = 0;  ///< `waiting_`, and what the writer has taken from it.
  bool is_closed_ = false;
};

Log::Log(LogLevel level, LogFormat format)
    : format_(format), sink_(std::make_shared<Sink>()), logger_(std::make_unique<spdlog::logger>("", sink_)) {
  logger_->set_pattern(format == LogFormat::json ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%v})"
                                                 : "%Y-%m-%dT%T.%eZ %l %v",
                       spdlog::pattern_time_type::utc);
  // spdlog's own handler would write to standard error, and so might wait.
  logger_->set_error_handler([this](const std::string&) { ++sink_->dropped; });
  set_level(level);
  sink_->writer = std::thread([sink = sink_] { sink->write_until_closed(); });
}

Log::~Log() {
  sink_->close();
  // A writer that is stuck on a full pipe cannot be joined. It keeps the sink alive for itself.
  sink_->wait_until_written() ? sink_->writer.join() : sink_->writer.detach();
}

void Log::write(LogLevel level, std::string_view message, std::initializer_list<Field> fields) noexcept {
  if (level == LogLevel::off || !logger_->should_log(to_spdlog(level))) return;
  try {
    std::string text = format_ == LogFormat::json ? json_string(message) : text::printable(message);
    for (const Field& field : fields) text += format_ == LogFormat::json ? as_member(field) : as_pair(field);
    logger_->log(to_spdlog(level), spdlog::string_view_t(text));
  } catch (const std::bad_alloc&) {
    ++sink_->dropped;
  }
}

void Log::set_level(LogLevel level) { logger_->set_level(to_spdlog(level)); }
void Log::flush() { sink_->wait_until_written(); }
std::uint64_t Log::dropped_lines() const { return sink_->dropped; }

}  // namespace poolwatch::serving
