find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json url)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

add_subdirectory(dashboard)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(poolwatch_server STATIC ${sources})
add_library(poolwatch::server ALIAS poolwatch_server)
set_target_properties(poolwatch_server PROPERTIES EXPORT_NAME server UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(poolwatch_server
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
# Beast 1.81 fails an assertion of its own on a valid last chunk that arrives a byte at a time.
target_compile_definitions(poolwatch_server PRIVATE BOOST_DISABLE_ASSERTS)
target_link_libraries(poolwatch_server
  PUBLIC poolwatch::pool Boost::headers
  PRIVATE poolwatch::exporters Boost::json Boost::url fmt::fmt spdlog::spdlog $<BUILD_INTERFACE:poolwatch_dashboard>)
