find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
find_package(fmt REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(poolwatch_terminal STATIC ${sources})
set_target_properties(poolwatch_terminal PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(poolwatch_terminal PUBLIC ..)
target_link_libraries(poolwatch_terminal PRIVATE poolwatch::exporters poolwatch_http_client Boost::json fmt::fmt)
