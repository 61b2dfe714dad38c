# find_package(poolwatch) gives poolwatch::pool, poolwatch::exporters and poolwatch::server, as far as they are
# installed. With COMPONENTS, it looks only for what those need: for `pool`, nothing but threads.
include(CMakeFindDependencyMacro)

set(_poolwatch_wanted ${poolwatch_FIND_COMPONENTS})
if(NOT EXISTS ${CMAKE_CURRENT_LIST_DIR}/poolwatch-server.cmake)
  set(_poolwatch_wanted pool)
elseif(NOT _poolwatch_wanted)
  set(_poolwatch_wanted server)
endif()

find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/poolwatch-pool.cmake)

if("exporters" IN_LIST _poolwatch_wanted OR "server" IN_LIST _poolwatch_wanted)
  find_dependency(Boost 1.81 CONFIG COMPONENTS json url)
  find_dependency(fmt)
  find_dependency(prometheus-cpp)
  include(${CMAKE_CURRENT_LIST_DIR}/poolwatch-exporters.cmake)
endif()

if("server" IN_LIST _poolwatch_wanted)
  find_dependency(OpenSSL 3)
  find_dependency(spdlog)
  find_dependency(ZLIB)
  include(${CMAKE_CURRENT_LIST_DIR}/poolwatch-server.cmake)
endif()

foreach(_poolwatch_component IN LISTS poolwatch_FIND_COMPONENTS)
  if(TARGET poolwatch::${_poolwatch_component})
    set(poolwatch_${_poolwatch_component}_FOUND TRUE)
  elseif(poolwatch_FIND_REQUIRED_${_poolwatch_component})
    set(poolwatch_FOUND FALSE)
    set(poolwatch_NOT_FOUND_MESSAGE "The component \"${_poolwatch_component}\" is not installed.")
  endif()
endforeach()
