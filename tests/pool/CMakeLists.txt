find_package(rapidcheck REQUIRED)
poolwatch_add_tests(pool_tests QUICK poolwatch::pool rapidcheck)
target_include_directories(pool_tests PRIVATE ${PROJECT_SOURCE_DIR}/pool/src)
