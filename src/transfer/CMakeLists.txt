ladle_layer(transfer ladle_db ladle_publish)
