"""JDBC URLs, and servers that refuse or do not answer."""

import socket
from pathlib import Path

import pytest

from harness import files
from harness.commands import importing
from harness.relay import Relay
from harness.services import HOST
from harness.sessions import other_sessions
from harness.waiting import wait_until


@pytest.fixture
def unanswered():
    """A port of the test's own, which refuses connections until it is told to listen."""
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield held


def address(held: socket.socket) -> str:
    return f"{HOST}:{held.getsockname()[1]}"


@pytest.mark.parametrize("scheme", ["postgresql", "mysql", "mariadb"])
def test_refused_connection_is_one_line(ladle, unanswered, scheme):
    result = ladle.fail(importing(["--connect", f"jdbc:{scheme}://{address(unanswered)}/shop", "--username", "u"]))
    result.mentions(HOST, unanswered.getsockname()[1])
    assert result.stderr.splitlines()[-1].endswith(result.error)
    assert files.tree() == {}


@pytest.mark.parametrize(("scheme", "limit"), [("postgresql", 1), ("mysql", 500)])
def test_connect_timeout_ends_the_wait_for_a_greeting(ladle, unanswered, scheme, limit):
    unanswered.listen()
    url = f"jdbc:{scheme}://{address(unanswered)}/shop?connectTimeout={limit}"
    ladle.fail("list-tables", "--connect", url, "--username", "u").mentions(HOST)


def test_socket_timeout_ends_the_wait_for_rows(ladle, server):
    server.create("id INT PRIMARY KEY")
    server.generate("n", 100_000)
    with Relay(server) as relay:
        result = ladle.fail(importing(relay.flags(socketTimeout=1 if server.kind == "postgres" else 1000)), "-m", 1)
        assert relay.held
    assert len(result.errors) == 1
    assert files.tree() == {}


def test_a_silent_server_is_probed_within_a_minute(ladle, server):
    sleep = "pg_sleep(600)" if server.kind == "postgres" else "SLEEP(600)"
    job = ladle.start("eval", server, "--query", f"SELECT {sleep}")

    def is_probing() -> bool:
        process = Path(f"/proc/{job.process.pid}")
        held = {descriptor.resolve().name for descriptor in (process / "fd").iterdir()}
        sockets = [line.split() for line in (process / "net/tcp").read_text().splitlines()]
        # The keep-alive timer is number 2, and counts hundredths of a second.
        timers = [fields[5] for fields in sockets if f"socket:[{fields[9]}]" in held]
        return any(timer.startswith("02:") and int(timer[3:], 16) <= 6000 for timer in timers)

    wait_until(lambda: any(sleep in statement for statement in other_sessions(server).values()), job)
    wait_until(is_probing, job)
    job.process.terminate()
    job.wait()


def test_second_host_is_tried_when_the_first_refuses(ladle, server, unanswered):
    server.create("id INT", [(1,)])
    ladle.run(importing([word.replace("//", f"//{address(unanswered)},") for word in server.flags()]))
    assert files.ids() == [1]


def test_unknown_database_is_named(ladle, server):
    flags = [word.replace(server.name, "no_such_place") for word in server.flags()]
    ladle.fail("list-tables", flags).mentions("no_such_place")


def test_missing_sqlite_file_is_not_created(ladle):
    ladle.fail("list-tables", "--connect", "jdbc:sqlite:absent.db").mentions("absent.db")
    assert files.tree() == {}


@pytest.mark.parametrize("url", ["jdbc:abacus://host.invalid/db", "shop"])
def test_unknown_scheme_is_refused(ladle, url):
    assert "jdbc:" in ladle.fail("list-tables", "--connect", url).error


def test_mariadb_answers_to_the_mysql_scheme(ladle, mariadb):
    mariadb.create("id INT", [(1,)])
    ladle.run(importing([word.replace("jdbc:mariadb", "jdbc:mysql") for word in mariadb.flags()]))
    assert files.ids() == [1]


def test_driver_tuning_properties_are_accepted(ladle, mysql):
    mysql.create("id INT", [(1,)])
    tuning = dict.fromkeys(["autoReconnect", "useCursorFetch", "rewriteBatchedStatements", "useCompression"], "true")
    ladle.run(importing(mysql.flags(**tuning, serverTimezone="UTC", defaultFetchSize=100)))
    assert files.ids() == [1]


def test_postgres_session_properties_reach_the_server(ladle, postgres):
    flags = postgres.flags(ApplicationName="nightly", options="-c work_mem=7MB", tcpKeepAlive="true")
    query = "SELECT current_setting('application_name') || '/' || current_setting('work_mem')"
    assert "nightly/7MB" in ladle.run("eval", flags, "-e", query).stdout
