ladle_layer(catalog ladle_formats ladle_rpc SQLite::sqlite)
