file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(poolwatch_terminal STATIC ${sources})
set_target_properties(poolwatch_terminal PROPERTIES UNITY_BUILD ${POOLWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(poolwatch_terminal PUBLIC ..)
target_link_libraries(poolwatch_terminal
  PUBLIC poolwatch_model
  PRIVATE poolwatch_text poolwatch_http_client poolwatch_dotnet_files poolwatch_dotnet_live poolwatch_formats poolwatch_recording poolwatch_admin
    Boost::json Boost::url)
