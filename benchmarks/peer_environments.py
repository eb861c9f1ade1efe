"""Each peer in a virtual environment of its own, under build/peers. They are run as black boxes."""

import subprocess
import venv
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "build" / "peers"
PINS = {
    "pydantic-evals": "pydantic-evals==2.85.0",
    "inspect-ai": "inspect-ai==0.3.299",
    "pandas": "pandas==3.1.2",
    "evidently": "evidently==0.7.23 pandas<3 pyarrow scikit-learn==1.9.1",
    # Another project's package, which shares our command's name.
    "namesake": "oloproof==0.1.0a20",
}


def peer(name, program="python"):
    environment = FOLDER / name
    if not (environment / "installed").exists():
        venv.create(environment, with_pip=True)
        subprocess.run([environment / "bin" / "pip", "install", "--quiet", *PINS[name].split()], check=True)
        (environment / "installed").touch()
    return environment / "bin" / program
