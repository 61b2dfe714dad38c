# What `cmake --install` puts in place, and the Debian packages that `cpack` makes.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# The component "library": headers, static libraries, and the files for find_package(poolwatch).
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/poolwatch)

# Installs the parts in one top-level folder that are INSTALLED, as one file of targets.
function(install_library name folder)
  get_property(parts GLOBAL PROPERTY poolwatch_parts)
  foreach(part IN LISTS parts)
    get_target_property(source ${part} SOURCE_DIR)
    get_target_property(is_installed ${part} EXPORT_NAME)
    string(FIND ${source} ${PROJECT_SOURCE_DIR}/${folder} at)
    if(is_installed AND at EQUAL 0)
      install(TARGETS ${part} EXPORT poolwatch-${name} COMPONENT library)
      install(DIRECTORY ${source}/include/poolwatch DESTINATION include COMPONENT library OPTIONAL)
    endif()
  endforeach()
  install(EXPORT poolwatch-${name} NAMESPACE poolwatch:: DESTINATION ${cmake_folder} COMPONENT library)
endfunction()

install_library(pool pool)
if(POOLWATCH_BUILD_SERVER)
  install_library(exporters exporters)
  install_library(server daemon)
endif()

write_basic_package_version_file(poolwatch-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/poolwatch-config.cmake ${PROJECT_BINARY_DIR}/poolwatch-config-version.cmake
  DESTINATION ${cmake_folder} COMPONENT library)

if(NOT POOLWATCH_BUILD_SERVER)
  return()
endif()

# So that whoever has built the program, as deploy/run.sh does, can install everything.
add_dependencies(poolwatch poolwatch_exporters)

# A sanitizer's runtime cannot be linked statically.
if(NOT POOLWATCH_SANITIZE)
  add_subdirectory(${CMAKE_CURRENT_LIST_DIR}/static)
endif()

# The component "program".
install(TARGETS poolwatch COMPONENT program)
install(FILES config/shop.toml TYPE DOC COMPONENT program)

install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/docs COMPONENT program)
install(DIRECTORY deploy/alertmanager deploy/grafana/dashboards deploy/prometheus
  DESTINATION ${CMAKE_INSTALL_DATADIR}/poolwatch COMPONENT program)

include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
