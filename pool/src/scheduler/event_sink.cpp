#include "scheduler/event_sink.hpp"

#include <cstdio>
#include <filesystem>
#include <mutex>

namespace poolwatch::detail {
namespace {

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "not a std::exception";
  }
}

}  // namespace

std::string describe(std::source_location where) {
  if (where.line() == 0) return {};
  return std::filesystem::path(where.file_name()).filename().string() + ':' + std::to_string(where.line());
}

void EventSink::report(const Event& event) {
  const std::shared_lock lock(mutex_);
  if (listener_) {
    listener_(event);
  } else if (event.kind != Event::Kind::goal_changed && event.kind != Event::Kind::lane_limit_changed) {
    std::fprintf(stderr, "poolwatch: %s\n", event.message.c_str());
  }
}

void EventSink::report_unobserved(const std::exception_ptr& error, std::source_location origin) {
  unobserved_.fetch_add(1);
  const std::string task = origin.line() == 0 ? "a task" : "the task from " + describe(origin);
  report({.kind = Event::Kind::unobserved_exception,
          .message = "nobody observed the exception of " + task + ": " + message_of(error)});
}

void EventSink::disconnect() {
  const std::lock_guard lock(mutex_);
  listener_ = nullptr;
}

}  // namespace poolwatch::detail
