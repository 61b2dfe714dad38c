# It only replays events through the analysis, which dotnet_tests runs under the sanitizers.
if(POOLWATCH_SANITIZE)
  return()
endif()

find_package(tomlplusplus REQUIRED)

add_library(dotnet_corpus STATIC src/judge.cpp src/replay.cpp src/tape.cpp src/truth.cpp)
target_include_directories(dotnet_corpus PUBLIC src)
target_compile_definitions(dotnet_corpus PUBLIC CORPUS="${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(dotnet_corpus PRIVATE -O0)
set_target_properties(dotnet_corpus PROPERTIES UNITY_BUILD ON)
target_link_libraries(dotnet_corpus
  PUBLIC poolwatch_dotnet_analysis poolwatch_formats PRIVATE tomlplusplus::tomlplusplus ZLIB::ZLIB)

poolwatch_add_tests(dotnet_corpus_tests QUICK dotnet_corpus)

add_executable(corpus tool/corpus.cpp)
target_compile_options(corpus PRIVATE -O0)
target_link_libraries(corpus PRIVATE dotnet_corpus poolwatch_dotnet_live poolwatch_sampling)
