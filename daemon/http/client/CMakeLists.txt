poolwatch_add_part(http_client PRIVATE Boost::url Threads::Threads)
