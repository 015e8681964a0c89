ladle_layer(sql ladle_query ladle_spark)
