find_program(POOLWATCH_MCS mcs REQUIRED DOC "The C# compiler for the relief assembly (Debian: mono-mcs)")

# A runtime refuses a second build under a name that it has loaded, so the name holds a hash of the source.
file(GLOB assembly_sources CONFIGURE_DEPENDS assembly/*.cs)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assembly_sources})
set(hash "")
foreach(path IN LISTS assembly_sources)
  file(SHA256 ${path} file_hash)
  string(SHA256 hash "${hash}${file_hash}")
endforeach()
string(SUBSTRING ${hash} 0 12 hash)
set(assembly_name Poolwatch.Relief.${hash})
set(assembly ${CMAKE_CURRENT_BINARY_DIR}/${assembly_name}.dll)
add_custom_command(OUTPUT ${assembly} DEPENDS ${assembly_sources} VERBATIM
  COMMAND ${POOLWATCH_MCS} -target:library -optimize+ -out:${assembly} ${assembly_sources})

# The loader runs in another process. It names no library and no symbol version, so that it binds to
# whichever libc that process has, and it binds at once, so that a missing symbol only fails the load.
add_library(poolwatch_relief_loader MODULE loader/loader.cpp)
target_compile_definitions(poolwatch_relief_loader PRIVATE ASSEMBLY_NAME="${assembly_name}")
target_compile_options(poolwatch_relief_loader PRIVATE
  -Os -fno-exceptions -fno-rtti -fvisibility=hidden -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(poolwatch_relief_loader PRIVATE -nostdlib -s -fno-sanitize=all LINKER:-z,now)

poolwatch_add_part(dotnet_relief PUBLIC poolwatch_dotnet_live
  PRIVATE poolwatch_diagnosis poolwatch::pool poolwatch_text fmt::fmt)
target_include_directories(poolwatch_dotnet_relief PRIVATE loader)
add_dependencies(poolwatch_dotnet_relief poolwatch_relief_loader)
set(loader ${CMAKE_CURRENT_BINARY_DIR}/libpoolwatch_relief_loader.so)
set_source_files_properties(src/embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS "${assembly};${loader}" COMPILE_DEFINITIONS "ASSEMBLY_FILE=\"${assembly}\";LOADER_FILE=\"${loader}\"")
