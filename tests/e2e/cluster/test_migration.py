"""A table goes from one real cluster to another, and on to an embedded one."""

from harness.hadoop import Hadoop


def test_hive_reads_a_table_that_came_from_another_cluster(ladle, hadoop, sql, database_name):
    sql(
        "CREATE TABLE t (id int, s string) PARTITIONED BY (dt string) STORED AS ORC",
        "INSERT INTO t PARTITION (dt) VALUES (1, '港', 'a b'), (2, NULL, '50%')",
    )
    target = Hadoop("hadoop4", database_name)
    between = ["--from", hadoop.directory, "--to", target.directory, "--database", database_name]
    ladle.run("migrate", between)
    assert sorted(target.hive(f"SELECT * FROM {database_name}.t")) == ["1\t港\ta b", "2\tNULL\t50%"]
    assert "copy 0 partition(s)" in ladle.run("migrate", between).stdout
    ladle.run("verify", between)

    onward = ["--from", target.directory, "--to", "laptop", "--database", database_name]
    ladle.run("migrate", onward, "--as-parquetfile")
    assert "equal: 2 rows" in ladle.run("verify", onward).stdout


def test_hive_and_ladle_import_each_others_dumps(ladle, hadoop4, sql, database_name):
    sql(
        "CREATE TABLE plain STORED AS ORC AS SELECT 1 AS id, '港' AS s",
        "CREATE TABLE parts (id int) PARTITIONED BY (dt string) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'",
        "INSERT INTO parts PARTITION (dt) VALUES (2, 'a'), (3, 'b c')",
        *(f"EXPORT TABLE {name} TO '{hadoop4.root}/ours/{name}'" for name in ("plain", "parts")),
    )
    expected = ["1\t港", "2\ta", "3\tb c"]
    read_by_hive = []
    for name in ("plain", "parts"):
        read_by_hive += hadoop4.hive(
            f"USE {database_name}",
            f"IMPORT TABLE hive_{name} FROM '{hadoop4.root}/ours/{name}'",
            f"EXPORT TABLE hive_{name} TO '{hadoop4.root}/theirs/{name}'",
            f"SELECT * FROM hive_{name}",
        )
    assert sorted(read_by_hive) == expected
    for name in ("plain", "parts"):
        sql(f"IMPORT TABLE again_{name} FROM '{hadoop4.root}/theirs/{name}'")
    assert sorted(sql("SELECT * FROM again_plain", "SELECT * FROM again_parts")) == expected
