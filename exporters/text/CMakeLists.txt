poolwatch_add_part(text INSTALLED internal_text PUBLIC fmt::fmt PRIVATE Boost::headers)
