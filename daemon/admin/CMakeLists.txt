add_subdirectory(dashboard)

poolwatch_add_part(admin INSTALLED internal_admin
  PUBLIC poolwatch_http poolwatch_recording prometheus-cpp::core
  PRIVATE poolwatch_formats poolwatch_store Boost::json crypt $<BUILD_INTERFACE:poolwatch_dashboard>)
