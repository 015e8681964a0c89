"""Each reader of a small text file takes it as Windows, an old Mac or PowerShell saves it."""

import gzip

import pytest

from harness import files
from harness.accounts import account, login
from harness.commands import exporting, importing
from harness.hive import Hive

SAVERS = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
}


@pytest.fixture(params=SAVERS)
def save(request):
    return lambda path, text: files.write(path, SAVERS[request.param](text))


def test_options_password_and_parameter_files(ladle, postgres, save):
    postgres.create("id INT", [(1,)])
    with account(postgres, "sésame") as user:
        for flag, text in {
            "--options-file": "# login\n--password\nsésame\n",
            "--password-file": "sésame\n \n\n",
            "--connection-param-file": "# login\npassword=sésame\n",
        }.items():
            ladle.run(importing(login(postgres, user)), flag, save("secret", text), "--delete-target-dir")
            assert files.ids() == [1]


@pytest.mark.parametrize(("text", "cause"), [("", "is empty"), ("sesame \n", "ends in a space")])
def test_a_password_file_that_may_be_a_slip_is_named(ladle, postgres, text, cause):
    postgres.create("id INT")
    with account(postgres, "sesame") as user:
        result = ladle.fail(importing(login(postgres, user)), "--password-file", files.write("secret", text))
    assert f"secret {cause}" in result.stderr


def test_script(ladle, save):
    script = save("script.sql", "-- first\nSELECT 'é',\nlength('a\nb'); -- second\nSELECT 2;\n")
    assert ladle.run("sql", "-f", script).stdout == "é\t3\n2\n"


def test_table_with_a_header(ladle, save):
    save("in/rows", "id,s\n1,é\n2,b\n")
    hive = Hive(ladle)
    hive.run(
        "CREATE EXTERNAL TABLE t (id int, s string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'in' "
        "TBLPROPERTIES ('skip.header.line.count'='1')"
    )
    assert hive.rows() == [("1", "é"), ("2", "b")]


@pytest.mark.parametrize(
    ("content", "flags"),
    [(gzip.compress(b"title\r1\r2\r"), []), (b"title\n1\n2\n", ["--input-lines-terminated-by", "^"])],
    ids=["compressed", "wrong flag"],
)
def test_skipping_a_title_never_swallows_the_rows(ladle, sqlite, content, flags):
    sqlite.create("id INT")
    files.write("in/rows", content)
    ladle.fail(exporting(sqlite), "--skip-lines", 1, flags).mentions("in/rows", "--input-lines-terminated-by")
