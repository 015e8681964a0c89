ladle_layer(catalog ladle_formats SQLite::sqlite)
