add_subdirectory(dashboard)

poolwatch_add_part(admin INSTALLED internal_admin
  PUBLIC poolwatch_http poolwatch::pool
  PRIVATE poolwatch_formats poolwatch_recording Boost::json $<BUILD_INTERFACE:poolwatch_dashboard>)
