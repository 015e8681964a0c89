ladle_layer(sql ladle_query)
