"""Each peer in a virtual environment of its own, under build/peers. They are run as black boxes."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "build" / "peers"
PINS = {
    "pydantic-evals": "pydantic-evals==2.85.0",
    "inspect-ai": "inspect-ai==0.3.299",
    "pandas": "pandas==3.1.2",
    "evidently": "evidently==0.7.23 pandas<3 pyarrow scikit-learn==1.9.1",
    "decon": "decontaminate==0.3.0.post4",
    # Another project's package, which shares our command's name.
    "namesake": "oloproof==0.1.0a20",
}


def peer(name, program="python", python=sys.executable):
    environment = FOLDER / name
    if not (environment / "installed").exists():
        subprocess.run([python, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin" / "pip", "install", "--quiet", *PINS[name].split()], check=True)
        (environment / "installed").touch()
    return environment / "bin" / program
