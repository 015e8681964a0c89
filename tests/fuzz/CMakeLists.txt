# libFuzzer targets, which only the preset `fuzz` can link.
set(CMAKE_EXPORT_COMPILE_COMMANDS OFF)  # The linter asks GCC for a file's headers, and GCC lacks libFuzzer's.
# Single files, to spare compiling the tools.
set(parsers options_file java_text saved_text)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/cli/\\0.cc")
add_library(fuzzed_parsers STATIC ${parsers})
target_link_libraries(fuzzed_parsers PUBLIC ladle_sql)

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
