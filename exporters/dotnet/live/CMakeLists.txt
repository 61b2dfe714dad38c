poolwatch_add_part(dotnet
  PUBLIC poolwatch_dotnet_trace poolwatch_proc poolwatch::pool
  PRIVATE poolwatch_text Boost::json fmt::fmt)
