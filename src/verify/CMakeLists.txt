ladle_layer(verify ladle_transfer)
