import stat

from harness.terminal import Terminal
from harness.waiting import wait_until

EVERY_STREAM = (0, 1, 2)


def type_lines(ladle, *lines: str) -> str:
    """Types each line at its prompt, and returns what the terminal showed."""
    with Terminal() as terminal:
        job = terminal.start(ladle, "sql", streams=EVERY_STREAM)
        for count, line in enumerate(lines):
            wait_until(lambda count=count: terminal.shown.count("> ") > count and not terminal.echoes, job)
            terminal.type(line + "\n")
        assert job.wait().status == 0
        return terminal.shown.replace("\r", "")


def test_a_terminal_gets_aligned_tables(ladle):
    with Terminal() as terminal:
        query = r"select 1 n, '中文' s union all select 100, 'a\nb' union all select NULL, '' order by n desc"
        assert terminal.start(ladle, "sql", "-e", query, streams=(1,)).wait().status == 0
        assert terminal.shown.splitlines() == [
            "+------+------+",
            "|    n | s    |",
            "+------+------+",
            r"|  100 | a\nb |",
            "|    1 | 中文 |",
            "| NULL |      |",
            "+------+------+",
        ]


def test_the_shell_takes_several_lines_and_outlives_an_error(ladle):
    shown = type_lines(ladle, "create database d; use d;", "selec 1;", "select 6", "* 7 as answer;", "quit;")
    assert "ladle (d)> " in shown
    assert "expected a statement" in shown
    assert "|     42 |" in shown


def test_history_lasts_from_one_shell_to_the_next(ladle):
    type_lines(ladle, "select 6 * 7;", "exit;")
    arrow_up = "\x1b[A"
    assert "|  42 |" in type_lines(ladle, arrow_up * 2, "exit;")
    assert stat.S_IMODE((ladle.home / ".ladle_history").stat().st_mode) == 0o600


def test_an_interrupt_ends_the_statement_and_not_the_shell(ladle, hiveql):
    hiveql("create table t (n int)", "insert into t values " + ", ".join(f"({n})" for n in range(1000)))
    with Terminal() as terminal:
        job = terminal.start(ladle, "sql", streams=EVERY_STREAM)
        wait_until(lambda: not terminal.echoes, job)
        terminal.type("select sum(a.n * b.n % (c.n + d.n)) from t a, t b, t c, t d;\n")
        wait_until(lambda: any(ladle.cluster.glob("spill/*")), job)
        terminal.type("\x03")
        wait_until(lambda: "interrupted" in terminal.shown and not terminal.echoes, job)
        terminal.type("select 6 * 7; exit;\n")
        assert job.wait().status == 0
        assert "|  42 |" in terminal.shown
