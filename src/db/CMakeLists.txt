ladle_layer(db ladle_core PostgreSQL::PostgreSQL MariaDB::client SQLite::sqlite Odbc::odbc)
