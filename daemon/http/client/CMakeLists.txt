poolwatch_add_part(http_client PRIVATE poolwatch_http poolwatch_text Boost::url)
