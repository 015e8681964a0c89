"""The tests of --call, again through ODBC."""

from harness.odbc import adopt

adopt(globals(), "export/test_call", without=["missing_procedure_is_named"])
