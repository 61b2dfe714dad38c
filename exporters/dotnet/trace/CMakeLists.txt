find_package(ZLIB REQUIRED)

poolwatch_add_part(dotnet_trace PUBLIC poolwatch_model PRIVATE poolwatch_text Boost::headers fmt::fmt ZLIB::ZLIB)
