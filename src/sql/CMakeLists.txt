ladle_layer(sql ladle_migrate ladle_query)
