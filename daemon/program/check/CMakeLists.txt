file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(poolwatch_check STATIC ${sources})
set_target_properties(poolwatch_check PROPERTIES UNITY_BUILD ${POOLWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(poolwatch_check PUBLIC ..)
target_compile_definitions(poolwatch_check PRIVATE POOLWATCH_VERSION="${PROJECT_VERSION}")
target_link_libraries(poolwatch_check
  PRIVATE poolwatch_dotnet_check poolwatch_formats poolwatch_proc poolwatch_terminal poolwatch_text Boost::json Boost::url fmt::fmt)
