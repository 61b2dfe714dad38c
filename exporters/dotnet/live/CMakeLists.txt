poolwatch_add_part(dotnet_live
  PUBLIC poolwatch_dotnet_trace poolwatch_proc
  PRIVATE poolwatch_dotnet_analysis poolwatch_dotnet_memory poolwatch::pool poolwatch_text fmt::fmt)
