"""Downloads a wheel to take files from, without installing it."""

import hashlib
import subprocess
import sys
from pathlib import Path

# The same wheel on every machine, and never a source package, whose build pip would run.
SELECTION = ("--only-binary=:all:", "--platform=manylinux2014_x86_64", "--python-version=3.10")


class Unavailable(Exception):
    """Something that is needed cannot be had on this machine."""


def download(package: str, sha256: str, empty_folder: Path) -> Path:
    command = [sys.executable, "-m", "pip", "download", "--disable-pip-version-check", "--no-deps"]
    command += [*SELECTION, "--dest", str(empty_folder), package]
    pip = subprocess.run(command, capture_output=True, text=True)
    if pip.returncode != 0:
        cause = pip.stderr.strip().rpartition("\n")[2]
        raise Unavailable(f"{package} cannot be downloaded: {cause}")
    (wheel,) = empty_folder.glob("*.whl")
    found = hashlib.sha256(wheel.read_bytes()).hexdigest()
    if found != sha256:
        raise Unavailable(f"{wheel.name} has the SHA-256 {found}, and not {sha256}")
    return wheel
