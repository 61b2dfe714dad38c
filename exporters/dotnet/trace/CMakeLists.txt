find_package(ZLIB REQUIRED)

poolwatch_add_part(dotnet_trace PUBLIC poolwatch_model Boost::json PRIVATE poolwatch_text fmt::fmt ZLIB::ZLIB)
