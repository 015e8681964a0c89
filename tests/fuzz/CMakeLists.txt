# libFuzzer targets, which only the preset `fuzz` can link. They take single files from the upper layers, to compile less.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)  # The linter asks GCC for a file's headers, and GCC lacks libFuzzer's.
set(parsers sql/lexer sql/script sql/token_stream sql/expression_parser sql/query_parser sql/type_parser
            sql/table_clauses sql/create_statement query/casts cli/options_file cli/java_text
            cli/saved_text migrate/dump_metadata)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.cc")
add_library(fuzzed_parsers STATIC ${parsers})
target_link_libraries(fuzzed_parsers PUBLIC ladle_catalog ladle_db ladle_publish)

add_custom_target(ladle-fuzzers)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} ${source})
  target_compile_options(fuzz-${name} PRIVATE ${LADLE_WARNINGS})
  target_link_libraries(fuzz-${name} PRIVATE fuzzed_parsers -fsanitize=fuzzer)
  add_dependencies(ladle-fuzzers fuzz-${name})
endforeach()
target_link_options(fuzz-postgres_rows PRIVATE LINKER:--wrap=PQgetCopyData)
target_link_options(fuzz-mysql_rows PRIVATE LINKER:--wrap=mysql_net_read_packet)
target_link_options(fuzz-sql PRIVATE LINKER:--gc-sections LINKER:-z,start-stop-gc)  # The casts would bring in DuckDB.
