ladle_layer(storage ladle_core pugixml::pugixml)
