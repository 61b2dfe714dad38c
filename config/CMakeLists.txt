find_package(tomlplusplus REQUIRED)

# A config is the server's own options, so their defaults exist once.
poolwatch_add_part(config
  PUBLIC poolwatch_options poolwatch_model
  PRIVATE poolwatch_text poolwatch_formats Boost::url tomlplusplus::tomlplusplus)
