poolwatch_add_part(server INSTALLED server
  PUBLIC poolwatch::pool poolwatch_admin prometheus-cpp::core)
