"""The package runs both workflows on a cluster with Kerberos, and speaks TLS to every kind of server."""

# ruff: noqa: F401, F811

import shutil
from pathlib import Path

import pytest

from cluster.conftest import cluster_fixture, database_name, hadoop, kerberos, sql
from cluster.test_metastore import test_tls_to_the_metastore_is_verified
from cluster.test_workflows import test_an_orc_table_moves_through_text, test_from_a_database_to_hive_and_back
from harness import files
from harness.commands import importing
from harness.doctor import diagnose
from harness.hadoop import KRB5_CONFIG, keytab
from harness.package import HOME_OF_PACKAGE
from harness.services import TLS
from tools.test_tls import (
    source,
    test_certificate_from_another_authority_is_refused,
    test_encrypted,
    test_mysql_password_without_tls,
    test_postgres_client_certificate,
)

any_cluster = cluster_fixture("any_cluster", "kerberos")


def test_a_keytab_and_the_machines_own_kerberos_settings(ladle, kerberos):
    shutil.copy(KRB5_CONFIG, ladle.etc / "krb5.conf")
    ladle.env = {}
    flags = ["--cluster", kerberos.directory, "--keytab", keytab()]
    assert diagnose(ladle, flags).faults == {}
    loaded = ladle.run("fs", flags, "-ls", "/", env={"LD_DEBUG": "files"}).stderr.splitlines()
    assert any(f"calling init: {HOME_OF_PACKAGE}/" in line and line.endswith("/spake.so") for line in loaded)


@pytest.mark.parametrize("place", ["ssl/certs/ca-certificates.crt", "pki/tls/certs/ca-bundle.crt", "SSL_CERT_FILE"])
def test_the_machines_authorities_are_trusted(ladle, hadoop, postgres, mysql, place):
    commands = [["fs", "-ls", "swebhdfs://ladle/"]]
    commands += [
        ["list-tables", postgres.flags(sslrootcert="system")],
        ["list-tables", mysql.flags(sslMode="VERIFY_CA")],
    ]
    for command in commands:
        assert "certificate" in ladle.fail(*command).stderr.lower()
    if place == "SSL_CERT_FILE":
        ladle.env[place] = str(TLS / "ca.pem")
    else:
        files.write(ladle.etc / place, (TLS / "ca.pem").read_text())
    for command in commands:
        ladle.run(*command)


def test_without_any_the_packages_authorities_are(ladle, package):
    authorities = Path(diagnose(ladle)["ladle"].text.partition("authorities in ")[2])
    assert (package / authorities.relative_to(HOME_OF_PACKAGE)).read_text().count("BEGIN CERTIFICATE") > 100
