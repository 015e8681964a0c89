ladle_layer(rpc ladle_storage)
