ladle_layer(publish ladle_formats)
