"""Real PostgreSQL, MySQL and MariaDB servers on loopback, for the tests and the benchmark."""
