# Preloaded into ladle by tests/e2e/faults/.
add_library(ladle-faults MODULE EXCLUDE_FROM_ALL injector.cc)
target_compile_options(ladle-faults PRIVATE ${LADLE_WARNINGS})
target_link_libraries(ladle-faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(ladle-faults PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
