from harness.rounds import TALLY


def pytest_terminal_summary(terminalreporter) -> None:
    for (kind, status), times in sorted(TALLY.items()):
        terminalreporter.write_line(f"{times:5} x {kind}, then exit status {status}")
    if TALLY:
        terminalreporter.write_line(f"{TALLY.total():5} faults in all")
