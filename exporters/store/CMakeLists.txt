find_package(SQLiteCpp REQUIRED)

# By the libraries' names, so that a user of poolwatch::exporters alone, who links neither, need not find them.
poolwatch_add_part(store INSTALLED internal_store
  PUBLIC poolwatch_recording
  PRIVATE poolwatch_formats $<BUILD_INTERFACE:SQLiteCpp> $<INSTALL_INTERFACE:-lSQLiteCpp> sqlite3)
