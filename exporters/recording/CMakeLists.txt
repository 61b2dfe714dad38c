find_package(SQLiteCpp REQUIRED)

# By the libraries' names, so that a user of poolwatch::exporters alone, who links neither, need not find them.
poolwatch_add_part(recording INSTALLED internal_recording
  PUBLIC poolwatch_sampling
  PRIVATE poolwatch_formats $<BUILD_INTERFACE:SQLiteCpp> $<INSTALL_INTERFACE:-lSQLiteCpp> sqlite3)
