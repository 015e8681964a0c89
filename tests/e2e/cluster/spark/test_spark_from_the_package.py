"""An installed ladle ships itself to the executors, as a built one does."""

from harness import files
from harness.accounts import account, login
from harness.commands import importing
from harness.package import ship


def test_an_import_through_a_password_plug_in(ladle, engine, mysql, tmp_path):
    assert ship("install", tmp_path / "prefix").returncode == 0
    mysql.create("id INT PRIMARY KEY", [(1,), (2,)])
    with account(mysql, "pw") as user:
        command = [*importing(login(mysql, user), target=tmp_path / "out"), "-m", 1, *engine.flags()]
        result = ladle.run(command, env={"LADLE_PASSWORD": "pw"}, program=tmp_path / "prefix/bin/ladle")
    assert "Submitted application" in result.stderr
    assert files.ids(tmp_path / "out") == [1, 2]
