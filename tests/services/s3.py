"""MinIO, from conda-forge, as an S3 server."""

from .server import HOST, PROGRAMS, Server, http_probe
from .site_files import write_site_file

ACCESS_KEY = "ladle-test"
SECRET_KEY = "ladle-test-secret"
BUCKET = "ladle"


class S3(Server):
    """Its directory holds a core-site.xml with the endpoint and keys. There is one bucket, `ladle`."""

    name = "s3"

    def environment(self) -> dict[str, str]:
        keys = {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY}
        alone = {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_CI_CD": "on", "HOME": str(self.directory)}
        return super().environment() | keys | alone

    def initialize(self) -> None:
        self.run_setup(["mkdir", "-p", str(self.data / BUCKET)])

    def configure(self) -> None:
        settings = {
            "fs.s3a.endpoint": f"http://{HOST}:{self.port}",
            "fs.s3a.path.style.access": "true",
            "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY,
        }
        write_site_file(self.directory / "core-site.xml", settings)

    def command(self) -> list[str]:
        return [str(PROGRAMS / "minio"), "server", "--quiet", "--address", f"{HOST}:{self.port}", str(self.data)]

    def probe(self) -> list[str]:
        return http_probe(self.port, "/minio/health/cluster")
