"""Every source of a password works, and the password goes nowhere else."""

from pathlib import Path

import pytest

from harness import files
from harness.accounts import account, login
from harness.commands import importing
from harness.terminal import Terminal
from harness.waiting import wait_until

PASSWORD = "mauve-Kettle&7=é"


@pytest.fixture
def user(server):
    server.create("id INT PRIMARY KEY", [(1,)])
    with account(server, PASSWORD) as name:
        yield name


def assert_kept_secret(result, secret: str = "Kettle") -> None:
    assert secret not in result.stdout + result.stderr
    written = files.tree("..")
    assert [name for name, data in written.items() if secret.encode() in (data or b"") and name != "work/secret"] == []


@pytest.mark.parametrize("source", ["flag", "file", "file uri", "environment", "url", "options", "parameters"])
def test_password_source(ladle, server, user, source):
    escaped = PASSWORD.replace("é", r"\u00e9")
    content = {"options": f"--password\n{PASSWORD}\n", "parameters": f"# login\npassword = {escaped}\n"}
    secret = files.write("secret", content.get(source, PASSWORD))
    flags = {
        "flag": ["--password", PASSWORD],
        "file": ["--password-file", secret],
        "file uri": ["--password-file", secret.resolve().as_uri()],
        "options": ["--options-file", secret],
        "parameters": ["--connection-param-file", secret],
    }.get(source, [])
    connection = ["--connect", server.url(user=user, password=PASSWORD)] if source == "url" else login(server, user)
    env = {"LADLE_PASSWORD": PASSWORD} if source == "environment" else {}
    result = ladle.run(importing(connection), flags, "--verbose", "--report", "report.json", env=env)
    assert files.ids() == [1]
    assert_kept_secret(result)


def test_prompt_reads_the_terminal_without_echo(ladle, server, user):
    with Terminal() as terminal:
        job = terminal.start(ladle, importing(login(server, user)), "-P", "--password", "loses", stdin="not this\n")
        wait_until(lambda: "Enter password: " in terminal.shown and not terminal.echoes, job)
        terminal.type(f"{PASSWORD}\n")
        assert job.wait().status == 0, terminal.shown
        assert "Kettle" not in terminal.shown
        assert terminal.echoes
    assert files.ids() == [1]


def test_ctrl_c_at_the_prompt_restores_the_echo(ladle, postgres):
    with Terminal() as terminal:
        job = terminal.start(ladle, "list-tables", postgres, "-P")
        wait_until(lambda: "Enter password: " in terminal.shown and not terminal.echoes, job)
        terminal.type("\x03")
        assert job.wait().status != 0
        assert terminal.echoes


def test_prompt_without_a_terminal_fails(ladle, postgres):
    assert "terminal" in ladle.fail("list-tables", postgres, "-P", stdin="typed\n").stderr


def test_flag_beats_the_environment(ladle, server, user):
    ladle.run(importing(login(server, user)), "--password", PASSWORD, env={"LADLE_PASSWORD": "stale"})
    assert files.ids() == [1]


def test_wrong_password_is_one_line_that_does_not_show_it(ladle, server, user):
    connection = login(server, user, password="wrong-Kettle")
    result = ladle.fail(importing(connection), "--report", "report.json", "--verbose")
    result.mentions(user)
    assert_kept_secret(result)
    assert not Path("out").exists()


def test_plan_does_not_show_the_password(ladle, server, user):
    result = ladle.run(importing(login(server, user, password=PASSWORD)), "--explain")
    assert "SELECT" in result.stdout
    assert_kept_secret(result)


def test_mistyped_password_flag_does_not_show_its_value(ladle, sqlite):
    assert_kept_secret(ladle.fail(importing(sqlite), "--pasword", PASSWORD))
    assert_kept_secret(ladle.fail(importing(sqlite), f"--pasword={PASSWORD}"))
