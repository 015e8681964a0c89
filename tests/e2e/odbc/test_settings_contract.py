"""The settings that would change a result through a driver too."""

from harness import files
from harness.commands import querying
from harness.odbc import adopt

adopt(
    globals(),
    "tools/test_server_settings",
    also=[
        "psqls_environment_leads_nowhere_else",
        "row_security_stops_an_import_unless_the_url_accepts_it",
        "a_recursion_that_mariadb_cuts_stops_the_import",
        "a_value_beyond_max_allowed_packet_stops_the_import",
        "other_warnings_do_not_hide_that_a_value_was_cut",
        "money_keeps_its_value_in_any_locale",
    ],
)


def test_group_concat_is_not_cut(ladle, mysql_family):
    mysql_family.create("id INT", [(1000,), (1000,)])
    source = mysql_family.flags(sessionVariables="group_concat_max_len=6")
    ladle.run(querying(source, "SELECT GROUP_CONCAT(id SEPARATOR '') FROM t"))
    assert files.lines() == ["10001000"]
