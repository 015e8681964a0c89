"""The tests of --staging-table, again through ODBC."""

from harness.odbc import adopt

adopt(globals(), "export/test_staging_table")
