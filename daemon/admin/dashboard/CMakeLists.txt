# The page and its chart library become string literals, so that the program needs no file beside it.
# Link this as $<BUILD_INTERFACE:poolwatch_dashboard>: its object goes into the library that links it.
find_file(POOLWATCH_DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED
  DOC "The dygraphs 2 chart library (Debian: libjs-dygraphs)")
file(GLOB page_files CONFIGURE_DEPENDS web/*.html web/*.css web/*.js web/*.svg)

set(initializers "")
foreach(path IN LISTS page_files POOLWATCH_DYGRAPHS)
  cmake_path(GET path FILENAME name)
  file(READ "${path}" text)
  string(APPEND initializers "File{\"${name}\", R\"embedded(${text})embedded\"sv},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
endforeach()
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@initializers@" @ONLY)

add_library(poolwatch_dashboard OBJECT assets.cpp)
target_compile_options(poolwatch_dashboard PRIVATE -Wno-overlength-strings)
target_include_directories(poolwatch_dashboard PUBLIC .. PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(poolwatch_dashboard PRIVATE poolwatch_formats Boost::url)
