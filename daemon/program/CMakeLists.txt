find_package(CLI11 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)

add_subdirectory(check)
add_subdirectory(plan)
add_subdirectory(terminal)

file(GLOB workloads CONFIGURE_DEPENDS workloads/*.cpp)
file(GLOB commands CONFIGURE_DEPENDS commands/*.cpp reference/*.cpp)
add_library(poolwatch_program STATIC attach.cpp relieve.cpp serve.cpp startup.cpp ${commands} ${workloads})
set_target_properties(poolwatch_program PROPERTIES UNITY_BUILD ${POOLWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(poolwatch_program PRIVATE -g1)  # For the lines at which the /work routes block.
target_include_directories(poolwatch_program PUBLIC .)
target_link_libraries(poolwatch_program
  PUBLIC poolwatch::server poolwatch_config poolwatch_http_client
  PRIVATE PkgConfig::systemd poolwatch_check poolwatch_dotnet_live poolwatch_dotnet_relief
    poolwatch_plan poolwatch_terminal poolwatch_text)

add_executable(poolwatch main.cpp)
set_target_properties(poolwatch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(poolwatch PRIVATE
  POOLWATCH_VERSION="${PROJECT_VERSION}" POOLWATCH_DESCRIPTION="${PROJECT_DESCRIPTION}")
target_link_libraries(poolwatch PRIVATE poolwatch_program poolwatch_terminal CLI11::CLI11)
