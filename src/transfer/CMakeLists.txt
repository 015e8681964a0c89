ladle_layer(transfer ladle_catalog ladle_db ladle_publish absl::flat_hash_map)
