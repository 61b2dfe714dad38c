add_subdirectory(dashboard)

poolwatch_add_part(admin INSTALLED internal_admin
  PUBLIC poolwatch_http poolwatch_options poolwatch_native poolwatch_sampling prometheus-cpp::core
  PRIVATE poolwatch_formats poolwatch_text poolwatch_recording Boost::json crypt $<BUILD_INTERFACE:poolwatch_dashboard>)
