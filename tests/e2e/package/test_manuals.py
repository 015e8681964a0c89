"""The man page and the completions, in the programs that read them."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.ladle import Ladle
from harness.package import TEST_PROGRAMS
from harness.terminal import Terminal
from harness.waiting import wait_until


@pytest.fixture
def flags_by_tool(ladle) -> dict[str, set[str]]:
    """As `ladle help` has them."""
    tools = re.findall(r"^  (\S+)", ladle.run("help").stdout, re.MULTILINE)
    pages = {tool: ladle.run("help", tool).stdout.partition("Accepted for")[0] for tool in tools}
    return {tool: set(re.findall(r"^  (?:-\S+, )?(-[\w-]+)", page, re.MULTILINE)) for tool, page in pages.items()}


def complete_in_bash(package: Path, *words: str) -> set[str]:
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        [[ $(complete -p "$1") == *"-F _ladle"* ]] && _ladle "$1" "${@: -1}"; echo "${COMPREPLY[@]}" """
    completions = package / "share/bash-completion/completions/sqoop"
    return set(subprocess.check_output(["bash", "-c", script, completions, *words], text=True).split())


def test_the_man_page_has_every_tool_and_flag(package, flags_by_tool):
    command = [TEST_PROGRAMS / "groff", "-man", "-ww", "-Tascii", "-P-cbou", package / "share/man/man1/ladle.1"]
    result = subprocess.run(command, capture_output=True, text=True, check=True, env={"PATH": str(TEST_PROGRAMS)})
    assert result.stderr == ""
    general, *sections = re.split(r"^ladle (?=[a-z-]+$)", result.stdout, flags=re.MULTILINE)
    words_by_tool = {section.split()[0]: set((general + section).split()) for section in sections}
    assert words_by_tool.keys() == flags_by_tool.keys()
    for tool, flags in flags_by_tool.items():
        assert flags <= words_by_tool[tool]
    assert "--fields-terminated-by ','" in result.stdout


def test_bash_completes_every_tool_and_flag(package, flags_by_tool):
    assert complete_in_bash(package, "ladle", "") == set(flags_by_tool)
    for tool, flags in flags_by_tool.items():
        assert flags <= complete_in_bash(package, "sqoop", tool, "-") == complete_in_bash(package, f"sqoop-{tool}", "-")
    assert complete_in_bash(package, "ladle", "help", "list-") == {"list-databases", "list-tables"}
    assert complete_in_bash(package, "ladle", "export", "--export-d") == {"--export-dir"}
    assert complete_in_bash(package, "ladle", "import", "--export-d") == set()
    assert complete_in_bash(package, "ladle", "import", "--password-file", "") == set()


def test_zsh_completes_tools_flags_and_files(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret.txt").touch()
    with Ladle(home=tmp_path / "home", cluster=tmp_path) as runner, Terminal() as terminal:
        (runner.home / ".zshrc").write_text(f"""
            fpath=('{package}/share/zsh/site-functions' $fpath); autoload compinit; compinit -u -D
            ladle() {{ echo "$@" > typed }}; PS1='ready> '""")
        job = terminal.start(runner, "-d", program=TEST_PROGRAMS / "zsh", streams=(0, 1, 2))
        wait_until(lambda: "ready> " in terminal.shown and not terminal.echoes, job)
        terminal.type("ladle expo\t--export-d\tx --password-f\tsec\t; exit\n")
        job.wait()
    assert (tmp_path / "typed").read_text() == "export --export-dir x --password-file secret.txt\n"
