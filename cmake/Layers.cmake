set(LADLE_WARNINGS -Wall -Wextra -Wshadow -Wno-missing-field-initializers -Werror)

# Makes the static library ladle_NAME from the sources below the calling folder, linked to the other arguments.
function(ladle_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(ladle_${name} STATIC ${sources})
  target_include_directories(ladle_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(ladle_${name} PRIVATE ${LADLE_WARNINGS})
  target_link_libraries(ladle_${name} PUBLIC ${ARGN})
endfunction()
