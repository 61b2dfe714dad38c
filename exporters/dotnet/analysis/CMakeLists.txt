poolwatch_add_part(dotnet_analysis PUBLIC poolwatch_dotnet_trace PRIVATE poolwatch_text fmt::fmt)
