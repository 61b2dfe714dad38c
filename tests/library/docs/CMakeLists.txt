# Compiles every ```cpp block of docs/*.md, and runs the library manual's whole programs. All blocks share one
# translation unit, so that Asio is parsed once: each gets a namespace, and its #include lines move to the top.
set(includes "")
set(examples "")
set(calls "")
set(count 0)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page ${pages})
  file(READ ${page} rest)
  while(rest MATCHES "\n```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "\n```" length)
    string(SUBSTRING "${rest}" 0 ${length} example)
    math(EXPR count "${count} + 1")

    string(REGEX MATCHALL "#include [^\n]*" lines "${example}")
    list(APPEND includes ${lines})
    string(REGEX REPLACE "#include [^\n]*" "" example "${example}")
    if(page MATCHES "/library.md$" AND example MATCHES "int main\\(\\)")
      string(REPLACE "int main()" "void main()" example "${example}")
      string(APPEND calls "  example_${count}::main();\n")
    endif()
    string(APPEND examples "\n// From ${page}\nnamespace example_${count} {\n${example}\n}\n")
  endwhile()
endforeach()
if(NOT calls)
  message(FATAL_ERROR "Found no example program in docs/library.md")
endif()

list(JOIN includes "\n" includes)
file(CONFIGURE OUTPUT examples.cpp CONTENT "@includes@\n@examples@\nint main() {\n@calls@}\n" @ONLY)

find_package(prometheus-cpp REQUIRED)
add_executable(docs_examples ${CMAKE_CURRENT_BINARY_DIR}/examples.cpp)
target_link_libraries(docs_examples PRIVATE poolwatch::server poolwatch::exporters
  prometheus-cpp::pull Boost::headers)
# Only the real main() may leave out its return. The examples' own asserts stay on in every build.
target_compile_options(docs_examples PRIVATE -O0 -UNDEBUG -Wno-return-type)
set_target_properties(docs_examples PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME Docs.examples COMMAND docs_examples)
set_tests_properties(Docs.examples PROPERTIES TIMEOUT 180 LABELS unit)
