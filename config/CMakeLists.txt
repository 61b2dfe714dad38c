find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(poolwatch_config STATIC ${sources})
set_target_properties(poolwatch_config PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(poolwatch_config PUBLIC include PRIVATE ${PROJECT_SOURCE_DIR}/daemon/server/src)
# A config is the server's own options, so their defaults and their checks exist once.
target_link_libraries(poolwatch_config
  PUBLIC poolwatch::server
  PRIVATE poolwatch::exporters Boost::url fmt::fmt tomlplusplus::tomlplusplus)
