poolwatch_add_part(options INSTALLED internal_options
  PUBLIC poolwatch::pool poolwatch_http
  PRIVATE poolwatch_text)
