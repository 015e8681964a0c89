ladle_layer(cli ladle_sql)
set_source_files_properties(help_tools.cc PROPERTIES COMPILE_DEFINITIONS LADLE_VERSION="${PROJECT_VERSION}")

add_executable(ladle main.cc)
target_compile_options(ladle PRIVATE ${LADLE_WARNINGS})
target_link_libraries(ladle PRIVATE ladle_cli)
