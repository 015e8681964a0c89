"""Here the database fixtures connect ladle through ODBC."""

from harness.databases import ALL, MYSQL_FAMILY, SERVERS
from harness.odbc import odbc_fixture

postgres = odbc_fixture("postgres", "postgres")
mysql = odbc_fixture("mysql", "mysql")
mariadb = odbc_fixture("mariadb", "mariadb")
sqlite = odbc_fixture("sqlite", "sqlite")
mysql_family = odbc_fixture("mysql_family", *MYSQL_FAMILY)
server = odbc_fixture("server", *SERVERS)
db = odbc_fixture("db", *ALL)
# As ladle treats a database that it has never heard of.
unknown = odbc_fixture("unknown", "postgres", "mariadb", LadleDialect="standard")
