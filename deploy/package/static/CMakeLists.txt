# The target poolwatch_static: the program's own objects, linked again into static/poolwatch, which needs no
# other file. Debian has no static build of five of its libraries, and this folder makes up for them.

# The static libraries of `folder` and of the folders that it has added.
function(collect_archives folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND archives $<TARGET_FILE:${target}>)
    endif()
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    collect_archives(${child})
  endforeach()
  set(archives ${archives} PARENT_SCOPE)
endfunction()
collect_archives(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(others REQUIRED QUIET libdw libssl libcrypto sqlite3)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(poolwatch_static ${sources} $<TARGET_OBJECTS:poolwatch>)
add_dependencies(poolwatch_static poolwatch)
set_target_properties(poolwatch_static PROPERTIES
  OUTPUT_NAME poolwatch RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static)
if(NOT POOLWATCH_BUILD_TESTS)
  set_target_properties(poolwatch_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_compile_definitions(poolwatch_static PRIVATE $<TARGET_PROPERTY:spdlog::spdlog,INTERFACE_COMPILE_DEFINITIONS>)
target_link_options(poolwatch_static PRIVATE -static-pie LINKER:--wrap=dlopen)
# By file and by name, since their CMake targets would bring in shared libraries.
target_link_libraries(poolwatch_static PRIVATE -Wl,--start-group ${archives}
  -lboost_url -lboost_json -lboost_container -lSQLiteCpp -lcsv -lcrypt ${others_STATIC_LDFLAGS} -Wl,--end-group)
