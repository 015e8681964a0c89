ladle_layer(transfer ladle_catalog ladle_db ladle_publish Icu::collation Icu::common)
