find_package(OpenSSL 3 REQUIRED)
find_package(ZLIB REQUIRED)

poolwatch_add_part(http INSTALLED internal_http
  PUBLIC poolwatch_log Boost::headers Threads::Threads
  PRIVATE poolwatch_text Boost::url OpenSSL::SSL ZLIB::ZLIB)
# Beast 1.81 fails an assertion of its own on a valid last chunk that arrives a byte at a time.
target_compile_definitions(poolwatch_http PUBLIC $<BUILD_INTERFACE:BOOST_DISABLE_ASSERTS>)

add_subdirectory(client)
