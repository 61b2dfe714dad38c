#pragma once

namespace poolwatch {

enum class LogLevel { debug, info, warn, error, off };
enum class LogFormat { text, json };

}  // namespace poolwatch
