poolwatch_add_part(simulator PUBLIC poolwatch::pool)
