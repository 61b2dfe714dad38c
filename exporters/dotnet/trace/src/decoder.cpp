#include "trace/decoder.hpp"

#include "meter_events.hpp"
#include "names.hpp"
#include "nettrace.hpp"
#include "relief_events.hpp"
#include "runtime_events.hpp"

namespace poolwatch::dotnet::trace {
namespace {

Sampled decode_sample(Bytes payload) {
  constexpr std::uint32_t in_managed_code = 2;
  return {payload.size() >= sizeof in_managed_code && payload.u32() == in_managed_code};
}

std::optional<Happening> decode_request_start(const Record& record) {
  constexpr std::size_t longest_path = 500;
  if (record.type.name != "RequestStart") return std::nullopt;
  return RequestBegan{
      text_field(record.type.fields, record.payload, "path").value_or("").substr(0, longest_path)};
}

std::optional<Happening> decode_process_info(const Record& record) {
  if (record.type.name != "ProcessInfo") return std::nullopt;
  return ProgramNamed{program_in(Bytes(record.payload).text())};
}

bool needs_stack(const Happening& what) {
  return std::holds_alternative<Sampled>(what) || std::holds_alternative<WaitBegan>(what) ||
         std::holds_alternative<LockWaitBegan>(what);
}

}  // namespace

class Decoder::State final : public NettraceReader::Listener {
 public:
  State(Handler handler, Detail detail) : handler_(std::move(handler)), detail_(detail) {}

  NettraceReader reader{*this};

 private:
  void on_begin(Instant time, const TraceBegan& began) override { handler_({.time = time, .what = began}); }
  void on_order_mark(Instant time) override { handler_({.time = time, .what = OrderMark{}}); }
  void on_gap(Instant time) override { handler_({.time = time, .what = EventsLost{}}); }

  void on_record(const Record& record) override {
    if (detail_ == Detail::few_samples && record.type.origin == Origin::sampler) {
      if (record.time < next_sample_) return;
      next_sample_ = record.time + std::chrono::milliseconds(10);
    }
    std::optional<Happening> what = decode(record);
    if (!what) return;
    auto stack = needs_stack(*what) ? reader.stack(record.stack) : nullptr;
    handler_({record.time, record.thread, *std::move(what), std::move(stack)});
  }

  std::optional<Happening> decode(const Record& record) {
    switch (record.type.origin) {
      case Origin::runtime: return runtime_.decode(record);
      case Origin::rundown: return decode_rundown(record);
      case Origin::sampler: return decode_sample(record.payload);
      case Origin::event_pipe: return decode_process_info(record);
      case Origin::counters: return decode_event_counter(record);
      case Origin::meters: return decode_meter(record);
      case Origin::hosting: return decode_request_start(record);
      case Origin::relief: return decode_relief(record);
      case Origin::other: break;
    }
    return std::nullopt;
  }

  const Handler handler_;
  const Detail detail_;
  Instant next_sample_{};
  RuntimeEvents runtime_;
};

Decoder::Decoder(Handler handler, Detail detail)
    : state_(std::make_unique<State>(std::move(handler), detail)) {}
Decoder::~Decoder() = default;

void Decoder::feed(std::string_view bytes) { state_->reader.feed(bytes); }
bool Decoder::is_complete() const { return state_->reader.is_complete(); }

}  // namespace poolwatch::dotnet::trace
