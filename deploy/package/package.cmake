# What `cmake --install` puts in place, and the Debian package that `cpack` makes.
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

# The component "program".
install(TARGETS poolwatch COMPONENT program)
install(FILES config/shop.toml TYPE DOC COMPONENT program)

# The component "service" has fixed paths, outside any prefix, so only the Debian package holds it.
install(FILES deploy/systemd/poolwatch.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES config/poolwatch.toml DESTINATION /etc/poolwatch COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS
  ${PROJECT_BINARY_DIR} poolwatch program /
  ${PROJECT_BINARY_DIR} poolwatch service /)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
set(CPACK_PACKAGE_CONTACT "The poolwatch project")
set(CPACK_PACKAGE_DESCRIPTION
  "An HTTP daemon whose handlers run on a thread pool, with Prometheus metrics,\na dashboard, and a verdict that names the route to blame.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(GLOB CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_LIST_DIR}/debian/*)
include(CPack)
