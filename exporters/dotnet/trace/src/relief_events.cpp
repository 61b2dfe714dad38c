#include "relief_events.hpp"

namespace poolwatch::dotnet::trace {
namespace {

std::int64_t read_up_to(Bytes& payload, std::int64_t most) {
  const auto number = payload.read<std::int64_t>();
  if (number < 0 || number > most) throw FormatError("a report on relief has a number out of range");
  return number;
}

}  // namespace

std::optional<Happening> decode_relief(const Record& record) {
  constexpr std::uint32_t report_id = 1;
  constexpr std::int64_t most_ms = std::chrono::floor<std::chrono::milliseconds>(Duration::max()).count();
  if (record.type.id != report_id) return std::nullopt;
  Bytes payload = record.payload;
  const auto read_count = [&] { return static_cast<int>(read_up_to(payload, UINT16_MAX)); };
  ReliefReported report{
      .owner = payload.u64(),
      .until = Time(std::chrono::milliseconds(read_up_to(payload, most_ms))),
      .state = static_cast<LeaseState>(read_up_to(payload, static_cast<int>(LeaseState::failed))),
      .original_min_threads = read_count(),
      .limits = {read_count(), read_count()},
      .threads = read_count(),
      .busy = read_count(),
      .are_processors_full = payload.u64() != 0};
  if (const Duration delay(payload.read<std::int64_t>()); delay >= Duration()) report.queue_delay = delay;
  return report;
}

}  // namespace poolwatch::dotnet::trace
