# The Debian packages: poolwatch holds the components "program" and "service", and libpoolwatch-dev holds "library"
# and "library_notes". What is EXCLUDE_FROM_ALL suits no other prefix, so only the packages have it.
set(debian ${CMAKE_CURRENT_LIST_DIR}/debian)
set(CPACK_PACKAGE_CONTACT "The poolwatch project <poolwatch@poolwatch.invalid>"
  CACHE STRING "The maintainer of the Debian packages, as Name <address>")

# Debian wants this kind of file compressed, with no time stamp.
function(install_compressed file destination component)
  cmake_path(GET file FILENAME name)
  set(filled ${PROJECT_BINARY_DIR}/debian/${name})
  configure_file(${file} ${filled} @ONLY)
  execute_process(COMMAND gzip -9 --no-name --keep --force ${filled} COMMAND_ERROR_IS_FATAL ANY)
  install(FILES ${filled}.gz DESTINATION ${destination} COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

# Installs what the program prints for these arguments, which so cannot differ from its options.
function(install_printed path)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH destination)
  set(printed ${PROJECT_BINARY_DIR}/debian/${name})
  list(JOIN ARGN " " arguments)
  set(pipeline "COMMAND \"$<TARGET_FILE:poolwatch>\" ${arguments}")
  if(name MATCHES "[.]gz$")
    string(APPEND pipeline " COMMAND gzip -9 --no-name")
  endif()
  install(CODE "execute_process(${pipeline} OUTPUT_FILE \"${printed}\" COMMAND_ERROR_IS_FATAL ANY)"
    COMPONENT service EXCLUDE_FROM_ALL)
  install(FILES ${printed} DESTINATION ${destination} COMPONENT service EXCLUDE_FROM_ALL)
endfunction()

function(install_notes package component)
  install_compressed(${debian}/changelog share/doc/${package} ${component})
  install(FILES ${debian}/copyright DESTINATION share/doc/${package} COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

install_notes(poolwatch service)
install_notes(libpoolwatch-dev library_notes)
install_printed(share/man/man1/poolwatch.1.gz --man)
install_printed(share/bash-completion/completions/poolwatch completion bash)
install_printed(share/zsh/vendor-completions/_poolwatch completion zsh)
install_printed(share/fish/vendor_completions.d/poolwatch.fish completion fish)
install(FILES config/poolwatch.toml DESTINATION /etc/poolwatch COMPONENT service EXCLUDE_FROM_ALL)

# Debian 12 keeps units in /lib, where Debian 13 forbids them.
cmake_host_system_information(RESULT release QUERY DISTRIB_VERSION_CODENAME)
set(unit_folder /usr/lib/systemd/system)
if(release STREQUAL "bookworm")
  set(unit_folder /lib/systemd/system)
endif()
install(DIRECTORY deploy/systemd/ DESTINATION ${unit_folder} COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
# This strips the program, and keeps what it strips in poolwatch-dbgsym.
set(CPACK_DEBIAN_RUNTIME_DEBUGINFO_PACKAGE ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# Whatever the builder's umask is.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "diagnosis of thread-pool starvation")

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME poolwatch)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION net)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS procps)  # For the /bin/kill that reloads a unit.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS ca-certificates)  # To verify HTTPS.
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "Watches the thread pools of .NET processes, or serves HTTP on a pool of its
own. It has Prometheus metrics, alert rules, a dashboard, and a verdict that
names the code to blame.")

set(boost ${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libpoolwatch-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  libboost${boost}-dev libboost-json${boost}-dev libboost-url${boost}-dev libcrypt-dev libdw-dev libelf-dev
  libfmt-dev libspdlog-dev libsqlitecpp-dev libssl-dev pkgconf prometheus-cpp-dev zlib1g-dev)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The headers, static libraries and CMake files with which a C++20 program uses
poolwatch's thread pool, its HTTP server, or its admin port over other pools.")

set(CPACK_COMPONENTS_ALL program service library library_notes)
set(CPACK_COMPONENT_PROGRAM_GROUP runtime)
set(CPACK_COMPONENT_SERVICE_GROUP runtime)
set(CPACK_COMPONENT_LIBRARY_GROUP development)
set(CPACK_COMPONENT_LIBRARY_NOTES_GROUP development)
include(CPack)
