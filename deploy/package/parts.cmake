# poolwatch_add_part(NAME [INSTALLED AS] [PUBLIC LIBRARY...] [PRIVATE LIBRARY...])
#
# One part of the product: the static library poolwatch_NAME, from the calling folder's src/. Other parts see
# its include/ and never its src/. A part that is INSTALLED is found by users as poolwatch::AS; of its headers
# they get only include/poolwatch.
function(poolwatch_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "INSTALLED" "PUBLIC;PRIVATE")
  set(target poolwatch_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${POOLWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE src)
  target_link_libraries(${target} PUBLIC ${part_PUBLIC} PRIVATE ${part_PRIVATE})
  set_property(GLOBAL APPEND PROPERTY poolwatch_parts ${target})

  if(part_INSTALLED)
    add_library(poolwatch::${part_INSTALLED} ALIAS ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${part_INSTALLED})
    target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>)
  endif()
endfunction()

# Stops the configuration if a part offers its src/ to others, or looks into another's.
function(poolwatch_check_parts)
  get_property(parts GLOBAL PROPERTY poolwatch_parts)
  foreach(part IN LISTS parts)
    get_target_property(folder ${part} SOURCE_DIR)
    get_target_property(seen ${part} INCLUDE_DIRECTORIES)
    get_target_property(offered ${part} INTERFACE_INCLUDE_DIRECTORIES)
    list(REMOVE_ITEM seen ${folder}/src)
    string(REPLACE "${PROJECT_SOURCE_DIR}" "" paths "${seen};${offered}")
    if(paths MATCHES "/src([;>/]|$)")
      message(FATAL_ERROR "${part} shares a src/ folder with another part: ${paths}")
    endif()
  endforeach()
endfunction()
