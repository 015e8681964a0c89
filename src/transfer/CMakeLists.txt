ladle_layer(transfer ladle_catalog ladle_db ladle_publish absl::flat_hash_map)
# With UBSan's checks of null pointers, GCC cannot compile Abseil's hash tables.
set_source_files_properties(merge_keys.cc merged_source.cc PROPERTIES
                            COMPILE_OPTIONS -fno-sanitize=null,nonnull-attribute,returns-nonnull-attribute)
