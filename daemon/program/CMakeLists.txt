find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS url)
find_package(Threads REQUIRED)

add_library(poolwatch_http_client STATIC http_client.cpp)
target_include_directories(poolwatch_http_client PUBLIC .)
target_link_libraries(poolwatch_http_client PRIVATE Boost::url Threads::Threads)
