"""Installs the project outside its checkout, as a user would have it."""

import os
import subprocess
import sys
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

from support.project import Outcome

CHECKOUT = Path(__file__).parents[2]


@dataclass
class Installed:
    folder: Path

    @property
    def env(self):
        return os.environ | {"PATH": f"{self.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}

    def shell(self, script, cwd, env=None):
        """Runs a bash script with this installation's `oloproof` and `python` first on the path."""
        done = subprocess.run(
            ["bash", "-ec", script], cwd=cwd, env=self.env | (env or {}), capture_output=True, text=True, timeout=600
        )
        return Outcome(done.returncode, done.stdout, done.stderr)


def build_wheel(folder):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    return next(Path(folder).glob("*.whl"))


def install(source, folder):
    """Into a new environment, which borrows the dependencies from this one but does not see the checkout."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--ignore-installed", "--prefix", folder, source], check=True, capture_output=True)
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    script = folder / "bin" / "oloproof"
    script.write_text(script.read_text().replace(sys.executable, str(folder / "bin" / "python"), 1))
    return Installed(folder)
