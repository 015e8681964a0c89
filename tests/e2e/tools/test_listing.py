"""list-tables and list-databases."""


def test_list_tables(ladle, db):
    for table in ("boats", db.quote("Tide Table")):
        db.create("id INT", table=table)
    assert sorted(ladle.run("list-tables", db).stdout.splitlines()) == ["Tide Table", "boats"]


def test_views_are_listed_on_mysql_only(ladle, server):
    server.create("id INT")
    server.execute("CREATE VIEW v AS SELECT * FROM t")
    expected = ["t"] if server.kind == "postgres" else ["t", "v"]
    assert sorted(ladle.run("list-tables", server).stdout.split()) == expected


def test_list_tables_of_a_postgres_schema(ladle, postgres):
    postgres.execute("CREATE SCHEMA coast", "CREATE TABLE coast.dunes (id INT)", "CREATE TABLE hills (id INT)")
    assert ladle.run("list-tables", postgres, "--", "--schema", "coast").stdout == "dunes\n"


def test_list_tables_of_a_schema_whose_name_is_a_pattern(ladle, postgres):
    for schema, table in ((r"a\_b", "dunes"), ("axxb", "hills"), ("a_b", "cliffs")):
        postgres.execute(f'CREATE SCHEMA "{schema}"', f'CREATE TABLE "{schema}".{table} (id INT)')
    assert ladle.run("list-tables", postgres, "--", "--schema", r"a\_b").stdout == "dunes\n"


def test_list_databases(ladle, server):
    assert server.name in ladle.run("list-databases", server).stdout.splitlines()


def test_list_databases_needs_no_database_in_the_url(ladle, mysql_family):
    flags = [word.removesuffix(mysql_family.name) for word in mysql_family.flags()]
    assert mysql_family.name in ladle.run("list-databases", flags).stdout.splitlines()
