# Programs as a user would write them. With poolwatch installed:
#   cmake -S docs/examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(examples LANGUAGES CXX)

if(NOT TARGET poolwatch::server)
  find_package(poolwatch REQUIRED)
endif()
find_package(CURL REQUIRED)
find_package(PostgreSQL REQUIRED)
add_compile_options(-O2 -g)

add_executable(orders orders/orders.cpp)
target_link_libraries(orders PRIVATE poolwatch::server CURL::libcurl PostgreSQL::PostgreSQL)

add_executable(render render/render.cpp)
target_link_libraries(render PRIVATE poolwatch::server)
