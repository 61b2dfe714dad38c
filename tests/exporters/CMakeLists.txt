find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)

poolwatch_add_tests(exporters_tests QUICK poolwatch::exporters poolwatch_formats poolwatch_native poolwatch_recording poolwatch_simulator Boost::json)
target_compile_definitions(exporters_tests PRIVATE RELEASED_FOLDER="${PROJECT_SOURCE_DIR}/tests/program/released")
