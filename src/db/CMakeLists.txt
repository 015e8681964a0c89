add_library(ladle_db INTERFACE)
