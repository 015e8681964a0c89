ladle_layer(core Arrow::arrow absl::time absl::strings fmt::fmt simdutf::simdutf FastFloat::fast_float Iconv::iconv
            nlohmann_json::nlohmann_json Threads::Threads XxHash::xxhash)
