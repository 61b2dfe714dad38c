find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(fmt REQUIRED)
find_package(prometheus-cpp REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(poolwatch_exporters STATIC ${sources})
add_library(poolwatch::exporters ALIAS poolwatch_exporters)
set_target_properties(poolwatch_exporters PROPERTIES EXPORT_NAME exporters UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# The headers in src/ are shared with the server and the program, and are not installed.
target_include_directories(poolwatch_exporters PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/src>)
target_compile_definitions(poolwatch_exporters PRIVATE POOLWATCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(poolwatch_exporters PUBLIC poolwatch::pool prometheus-cpp::core PRIVATE Boost::json fmt::fmt)
