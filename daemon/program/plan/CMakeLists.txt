file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(poolwatch_plan STATIC ${sources})
set_target_properties(poolwatch_plan PROPERTIES UNITY_BUILD ${POOLWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(poolwatch_plan PUBLIC ..)
target_link_libraries(poolwatch_plan
  PUBLIC poolwatch_config poolwatch_simulator
  PRIVATE poolwatch_terminal poolwatch_text Boost::json fmt::fmt)
