"""The import tests that every database passes, again through ODBC."""

from harness import files
from harness.commands import importing
from harness.odbc import adopt
from harness.relay import Relay
from harness.waiting import wait_until

# Every format gets the same batches, so text and the round trips are enough.
adopt(globals(), "import/test_column_types", without=["pyarrow_reads_real_types_and_every_value"])
adopt(
    globals(),
    "import/test_selection",
    also=["mysql_table_qualified_by_its_database"],
    without=["query_labels_name_the_columns"],  # SQLite's driver takes every expression for a string.
)
adopt(globals(), "import/test_snapshot")
adopt(
    globals(),
    "import/test_interruption",
    also=["server_error_halfway_publishes_nothing"],
    # Only the driver has the socket, MySQL has one reader, and a lost connection is not opened again.
    without=[
        "ctrl_c_while_the_network_is_silent",
        "reader_killed_on_the_server_repeats_no_rows",
        "broken_stream_is_never_taken_for_the_end",
    ],
)
adopt(globals(), "import/test_mapped_columns")
adopt(globals(), "import/test_time_zones", also=["instants_that_share_a_wall_clock_time_stop"])
adopt(globals(), "tools/test_eval")
adopt(globals(), "tools/test_listing")
adopt(
    globals(),
    "import/test_unrepresentable_values",
    also=[
        "tinyint1_beyond_a_boolean_stops_text",
        "postgres_special_value_stops_and_names_the_mapping",
        "zero_dates_become_null_and_are_counted",
        "sqlite_value_unlike_its_declared_type_stops",
    ],
)


def test_broken_stream_stops_the_import(ladle, server):
    server.create("id INT PRIMARY KEY, s VARCHAR(200)")
    server.generate("n, REPEAT('x', 200)", 100_000)
    with Relay(server) as relay:
        job = ladle.start(importing(relay.flags()), "-m", 2)
        wait_until(lambda: relay.held, job)
        relay.cut_one()
        assert job.wait().status == 1
    assert files.tree() == {}
