find_package(Boost 1.81 REQUIRED CONFIG)
find_package(TBB REQUIRED)

poolwatch_add_tests(watching_tests poolwatch_sources Boost::headers TBB::tbb)
