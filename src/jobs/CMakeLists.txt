ladle_layer(jobs ladle_transfer)
