find_package(ZLIB REQUIRED)

poolwatch_add_part(dotnet PUBLIC poolwatch_sources PRIVATE poolwatch_text Boost::json fmt::fmt ZLIB::ZLIB)
