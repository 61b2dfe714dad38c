find_package(ZLIB REQUIRED)

poolwatch_add_part(dotnet PUBLIC poolwatch_model poolwatch::pool PRIVATE poolwatch_text Boost::json fmt::fmt ZLIB::ZLIB)
