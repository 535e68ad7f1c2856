"""Downloads artifacts with Maven, so that the user's mirrors and proxies apply, and checks their hashes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from assetgen.devices.android.tools import MAVEN
from assetgen.errors import UnavailableError
from assetgen.system.cache import cache_folder
from assetgen.system.files import read_bytes, read_text, sha256_of, write_atomically
from assetgen.system.processes import run_tool, scratch_folder

_TIMEOUT = 1800.0
_COPY_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy"
_PROJECT = """\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>assetgen</groupId><artifactId>downloads</artifactId><version>1</version>
  <build><plugins><plugin>
    <artifactId>maven-dependency-plugin</artifactId><version>3.6.1</version>
    <configuration>
      <outputDirectory>${{project.basedir}}</outputDirectory>
      <artifactItems>{items}</artifactItems>
    </configuration>
  </plugin></plugins></build>
</project>
"""
_ITEM = (
    "<artifactItem><groupId>{0.group}</groupId><artifactId>{0.name}</artifactId>"
    "<version>{0.version}</version><type>{0.packaging}</type></artifactItem>"
)


@dataclass(frozen=True)
class Artifact:
    group: str
    name: str
    version: str
    sha256: str | None  # without one, the first download's is recorded, and later ones must match it
    packaging: str = "jar"

    def __str__(self) -> str:
        return f"{self.group}:{self.name}:{self.version}"

    @property
    def file(self) -> Path:
        return cache_folder() / "android" / "downloads" / f"{self.name}-{self.version}.{self.packaging}"


def fetch(artifacts: Sequence[Artifact]) -> None:
    """Make each artifact's `file` exist and have the right hash. Maven runs only if one is absent."""
    if absent := [artifact for artifact in artifacts if not artifact.file.exists()]:
        with scratch_folder("maven") as folder:
            _download(absent, folder)
            for artifact in absent:
                download = folder / artifact.file.name
                _verify(artifact, download, "Delete it from Maven's local repository, and check your mirror.")
                write_atomically(artifact.file, read_bytes(download))
    for artifact in artifacts:
        _verify(artifact, artifact.file, f"Delete {artifact.file} to download it again.")


def _download(artifacts: Sequence[Artifact], folder: Path) -> None:
    project, log = folder / "pom.xml", folder / "maven.log"
    project.write_text(_PROJECT.format(items="".join(map(_ITEM.format, artifacts))))
    options = ["--batch-mode", "--strict-checksums", "--file", str(project), "--log-file", str(log)]
    maven = MAVEN.require()
    try:
        run_tool([maven, *options, _COPY_GOAL], timeout=_TIMEOUT)
    except UnavailableError as error:
        complaint = re.search(r"^\[ERROR\] (.+)", read_text(log), re.MULTILINE) if log.exists() else None
        reason = complaint[1].removesuffix(" -> [Help 1]") if complaint else " ".join(str(error).split())
        raise UnavailableError(
            f"Maven could not download the Android libraries ({reason}). "
            "Check its network and mirror settings; --aar takes an AAR that you have already."
        ) from error


def _verify(artifact: Artifact, file: Path, remedy: str) -> None:
    found, record = sha256_of(file), artifact.file.with_name(f"{artifact.file.name}.sha256")
    if not artifact.sha256 and not record.exists():
        write_atomically(record, f"{found}\n")
    wanted = artifact.sha256 or read_text(record).strip()
    if found != wanted:
        origin = "as pinned" if artifact.sha256 else f"as recorded in {record}"
        raise UnavailableError(f"{artifact} has SHA-256 {found}, not {wanted} {origin}. {remedy}")
