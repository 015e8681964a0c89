"""Real database, Hadoop, Kerberos and S3 servers on loopback, for the tests and the benchmark."""
