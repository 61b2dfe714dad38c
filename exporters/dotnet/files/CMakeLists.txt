poolwatch_add_part(dotnet_files
  PUBLIC poolwatch_diagnosis
  PRIVATE poolwatch_counters_file poolwatch_dotnet_analysis poolwatch_proc poolwatch_text fmt::fmt)
