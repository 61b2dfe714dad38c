# A sanitizer's figures would mean nothing.
if(POOLWATCH_SANITIZE)
  return()
endif()

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(TBB REQUIRED)

add_executable(poolwatch_bench main.cpp asio_measures.cpp poolwatch_measures.cpp tbb_measures.cpp)
set_target_properties(poolwatch_bench PROPERTIES UNITY_BUILD OFF)  # Contenders use the same names.
target_compile_options(poolwatch_bench PRIVATE -O2)
target_link_libraries(poolwatch_bench PRIVATE poolwatch::pool Boost::headers TBB::tbb)

add_executable(poolwatch_watching_bench watching.cpp)
target_compile_options(poolwatch_watching_bench PRIVATE -O2 -g)  # Reading debug information is part of the cost.
target_link_libraries(poolwatch_watching_bench PRIVATE poolwatch_native poolwatch_diagnosis Boost::headers TBB::tbb)

add_executable(poolwatch_recording_bench recording.cpp)
target_link_libraries(poolwatch_recording_bench PRIVATE poolwatch_recording poolwatch_formats)
