"""The tests of --replace, again through ODBC."""

from harness.odbc import adopt

adopt(globals(), "export/test_replace")
