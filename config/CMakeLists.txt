find_package(tomlplusplus REQUIRED)

# A config is the server's own options, so their defaults and their checks exist once.
poolwatch_add_part(config
  PUBLIC poolwatch::server
  PRIVATE poolwatch_formats Boost::url tomlplusplus::tomlplusplus)
