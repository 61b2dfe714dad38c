#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/naming.hpp"
#include "recording/recorder.hpp"

/// The bodies of the admin port's answers, as docs/admin-api.md gives them. Any thread may call these.
namespace poolwatch::exporters {

inline constexpr std::string_view metrics_content_type = "text/plain; version=0.0.4; charset=utf-8";

std::string metrics_body(const Recorder& recorder, NameSets names, const ConstantLabels& labels);

/// `token_required`: whether PUT /api/limits needs a bearer token.
std::string status_body(const Recorder& recorder, bool token_required);

/// Only the samples whose `time_ms` is above `since_ms`.
std::string history_body(const Recorder& recorder, std::int64_t since_ms = 0);

std::string episodes_body(const Recorder& recorder);

}  // namespace poolwatch::exporters
