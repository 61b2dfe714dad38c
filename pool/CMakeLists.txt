poolwatch_add_part(pool INSTALLED pool PUBLIC Threads::Threads)
