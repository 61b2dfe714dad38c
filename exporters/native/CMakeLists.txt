poolwatch_add_part(native INSTALLED internal_native
  PUBLIC poolwatch_model poolwatch::pool
  PRIVATE poolwatch_proc poolwatch_text dw elf fmt::fmt)
