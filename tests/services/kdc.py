"""MIT's Kerberos KDC, from conda-forge."""

import sys
from pathlib import Path

from .server import HOST, Server, port_probe

REALM = "LADLE.TEST"
ADMIN_PROGRAMS = Path(sys.prefix, "sbin")
# Each keytab, and the principals in it.
KEYTABS = {"server": ["hdfs/localhost", "HTTP/localhost"], "alice": ["alice"], "brief": ["brief"]}
BRIEF_TICKET_SECONDS = 4


class Kdc(Server):
    """Clients need KRB5_CONFIG to name its krb5.conf. The tickets of the user `brief` expire within seconds."""

    name = "kdc"

    def environment(self) -> dict[str, str]:
        settings = str(self.directory / "krb5.conf")
        return super().environment() | {"KRB5_CONFIG": settings, "KRB5_KDC_PROFILE": settings}

    def initialize(self) -> None:
        self._write_settings(port=0)
        self.run_setup([str(ADMIN_PROGRAMS / "kdb5_util"), "create", "-s", "-P", "not a secret"])
        for keytab, principals in KEYTABS.items():
            for principal in principals:
                lifetime = f"{BRIEF_TICKET_SECONDS}s" if principal == "brief" else "1d"
                self._administer("add_principal", "-randkey", "-maxlife", lifetime, principal)
            self._administer("ktadd", "-k", f"{keytab}.keytab", *principals)

    def configure(self) -> None:
        self._write_settings(self.port)

    def command(self) -> list[str]:
        return [str(ADMIN_PROGRAMS / "krb5kdc"), "-n", "-d", str(self.data)]

    def probe(self) -> list[str]:
        return port_probe(self.port)

    def _administer(self, *words: str) -> None:
        self.run_setup([str(ADMIN_PROGRAMS / "kadmin.local"), "-p", "admin", *words])

    def _write_settings(self, port: int) -> None:
        (self.directory / "krb5.conf").write_text(f"""\
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
qualify_shortname = ""
rdns = false
udp_preference_limit = 1

[realms]
{REALM} = {{
  kdc = {HOST}:{port}
  kdc_listen = {HOST}:{port}
  kdc_tcp_listen = {HOST}:{port}
  database_name = {self.data}
  key_stash_file = {self.directory / "stash"}
}}

[logging]
kdc = STDERR
""")
