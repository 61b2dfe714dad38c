# A user's project, written against release 1.1. Later releases must build it unchanged.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(poolwatch 1.1 REQUIRED)

file(GLOB sources *_consumer.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE poolwatch::server)
endforeach()

# With the whole of both libraries, so that a dependency that the package does not name fails the link.
add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,poolwatch::server,poolwatch::exporters>")
target_link_options(plugin PRIVATE LINKER:--no-undefined)
