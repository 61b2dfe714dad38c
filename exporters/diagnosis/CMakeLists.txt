poolwatch_add_part(diagnosis INSTALLED internal_diagnosis PUBLIC poolwatch_text poolwatch::pool)
