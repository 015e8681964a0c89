ladle_layer(query ladle_warehouse ${CMAKE_DL_LIBS})
