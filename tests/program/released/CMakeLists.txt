# A user's project, written against release 1.0. Later releases must build it unchanged.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(POOL_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(poolwatch GIT_REPOSITORY ${POOL_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(poolwatch)
elseif(POOL_ONLY)
  find_package(poolwatch 1.0 REQUIRED COMPONENTS pool)
else()
  find_package(poolwatch 1.0 REQUIRED)
  add_executable(server_consumer server_consumer.cpp)
  target_link_libraries(server_consumer PRIVATE poolwatch::server poolwatch::exporters)
endif()

add_executable(pool_consumer pool_consumer.cpp)
target_link_libraries(pool_consumer PRIVATE poolwatch::pool)
