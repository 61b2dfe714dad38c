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
