poolwatch_add_part(formats INSTALLED internal_formats
  PUBLIC poolwatch_diagnosis prometheus-cpp::core Boost::json)
target_compile_definitions(poolwatch_formats PRIVATE POOLWATCH_VERSION="${PROJECT_VERSION}")
