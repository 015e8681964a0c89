"""The export tests that every database passes, again through ODBC."""

from harness.odbc import adopt

adopt(globals(), "export/test_round_trip", without=["every_byte_and_a_20_mb_value"])
adopt(globals(), "export/test_updates", also=["keys_match_by_the_columns_collation"])
adopt(
    globals(),
    "export/test_all_or_nothing",
    also=[
        "deferred_constraint_is_checked_before_any_commit",
        "table_without_transactions_needs_lossy",
        "sqlite_conflict_clause_skips_no_duplicate",
    ],
    without=["mishap_halfway"],  # One signal cannot wake a driver that waits on a silent network.
)
adopt(
    globals(),
    "export/test_values_that_do_not_fit",
    also=[
        "mysql_misfits_stop",
        "sqlite_value_that_its_storage_would_change_stops",
        "sqlite_string_column_takes_what_reads_back_the_same",
    ],
)
adopt(globals(), "export/test_rejects")
