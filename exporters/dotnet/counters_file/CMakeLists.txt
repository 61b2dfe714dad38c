poolwatch_add_part(counters_file PUBLIC poolwatch_model PRIVATE poolwatch_text csv Boost::json fmt::fmt)
