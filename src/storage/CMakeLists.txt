ladle_layer(storage ladle_core pugixml::pugixml Curl::curl Kerberos::gssapi XxHash::xxhash)
