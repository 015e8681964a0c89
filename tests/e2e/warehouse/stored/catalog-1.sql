-- A catalog of format version 1. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE databases (name TEXT PRIMARY KEY, definition TEXT NOT NULL);
INSERT INTO "databases" VALUES('shop','{"comment":"d","location":"./warehouse/shop.db","name":"shop","owner":"etl","parameters":{}}');
CREATE TABLE partitions (table_id TEXT, name TEXT, definition TEXT NOT NULL, PRIMARY KEY (table_id, name));
INSERT INTO "partitions" VALUES('shop.orders','dt=a b','{"created_seconds":1798868498,"parameters":{},"storage":{"bucket_columns":[],"bucket_count":-1,"columns":[{"comment":"编号","name":"id","type":"int"},{"comment":"","name":"total","type":"decimal(8,2)"}],"input_format":"org.apache.hadoop.mapred.TextInputFormat","location":"./warehouse/shop.db/orders/dt=a b","output_format":"org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat","serde":"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe","serde_parameters":{"field.delim":"|","serialization.format":"|"},"sort_columns":[]},"values":["a b"]}');
CREATE TABLE tables (id TEXT PRIMARY KEY, db TEXT NOT NULL, name TEXT NOT NULL, definition TEXT NOT NULL);
INSERT INTO "tables" VALUES('shop.orders','shop','orders','{"created_seconds":1798868498,"name":{"database":"shop","table":"orders"},"owner":"etl","parameters":{"k":"v"},"partition_keys":[{"comment":"","name":"dt","type":"string"}],"storage":{"bucket_columns":[],"bucket_count":-1,"columns":[{"comment":"编号","name":"id","type":"int"},{"comment":"","name":"total","type":"decimal(8,2)"}],"input_format":"org.apache.hadoop.mapred.TextInputFormat","location":"./warehouse/shop.db/orders","output_format":"org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat","serde":"org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe","serde_parameters":{"field.delim":"|","serialization.format":"|"},"sort_columns":[]},"type":"MANAGED_TABLE","view_text":""}');
COMMIT;
PRAGMA user_version = 1;
