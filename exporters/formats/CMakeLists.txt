find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

poolwatch_add_part(formats INSTALLED internal_formats
  PUBLIC poolwatch_diagnosis prometheus-cpp::core Boost::json)
target_include_directories(poolwatch_formats SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_compile_definitions(poolwatch_formats PRIVATE POOLWATCH_VERSION="${PROJECT_VERSION}")
