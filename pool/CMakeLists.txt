find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(poolwatch_pool STATIC ${sources})
add_library(poolwatch::pool ALIAS poolwatch_pool)
# One translation unit, so that the path of an item is inlined across files.
set_target_properties(poolwatch_pool PROPERTIES EXPORT_NAME pool UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_features(poolwatch_pool PUBLIC cxx_std_20)
target_include_directories(poolwatch_pool
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_link_libraries(poolwatch_pool PUBLIC Threads::Threads)
