find_package(spdlog REQUIRED)

poolwatch_add_part(log INSTALLED internal_log PRIVATE poolwatch_text Boost::json fmt::fmt spdlog::spdlog Threads::Threads)
