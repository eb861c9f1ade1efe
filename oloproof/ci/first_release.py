"""This module recognises the workflows of 0.1.0, which left no note of what it wrote.

A file is unedited if it has a known digest once the parts that varied are taken out. A part is taken out only where
the new workflows will say the same, so that an edit to it is not lost either.
"""

import json
import os
import re
from pathlib import Path

from oloproof.ci.dependencies import dependency_file
from oloproof.ci.github import FILES, SETUP_ACTION, USUAL_DRIFT_VARIABLES, checkout_options, main_branch
from oloproof.ci.settings import VARIABLE_NAME, Settings
from oloproof.ci.updating import text_digest

_EITHER_WAY = {
    *("269a42d2387c5a9b", "2b75e5955f16f33e", "cd8af8c3209ca11c", "ff08500e4312021a"),
}
_WITHOUT_CONTENT = {
    *("0012b6ee8e491fcb", "410855a3a21094f3", "49ae6bc6762d3f38", "8b840fe4bfe6661c"),
    *("b9f6010a55eee88a", "d08c6257ff2bad51", "df9cac561eb34b5a"),
}
_WITH_CONTENT = {
    *("492e26c69772c3a9", "6730d81b7fa49a5b", "6be671b87f301646", "a2e95012873a6de5"),
    *("a39dadf55843afb4", "d8dcf78d578ad163", "e296313392bcfd57"),
}
_VARIABLE = rf' {{10}}"?({VARIABLE_NAME})"?: \$\{{\{{ (?:vars\.\1 \|\| )?secrets\.\1 \}}\}}\n'
_ENVIRONMENT = re.compile(rf" {{8}}env:\n(?:{_VARIABLE})+(?= {{8}}run: oloproof (?:run|seeds|drift check) )")
_PYTHON = re.compile(r'python-version: "(\d+\.\d+)"\n')
_BRANCH = re.compile(r'branches: \["([^"\\]+)"\]')
_FOLDER = re.compile(r'(?<=\n    shell: bash\n)    working-directory: "([^"\\]+)"\n')
_LARGE_FILES = """\
      - name: Fetch the base's large files
        run: git lfs fetch origin "origin/$GITHUB_BASE_REF"
"""
_DEPENDENCIES = """\
    - name: Install the project's dependencies
      if: inputs.project == 'true'
      shell: bash
      working-directory: {}
      run: python -m pip install {}
"""


def first_release_settings(top: Path, named_in_specs: set[str]) -> Settings:
    """Those that the files imply, with the unedited ones as written."""
    texts = {name: (top / name).read_text("utf-8", "replace") for name in FILES if (top / name).is_file()}
    whole = "".join(texts.values())
    branch = main_branch(top, _first(_BRANCH, whole))
    digests = {name: _digest(text, top, _first(_FOLDER, whole) or ".", branch) for name, text in texts.items()}
    has_content = not _WITH_CONTENT.isdisjoint(digests.values()) and _WITHOUT_CONTENT.isdisjoint(digests.values())
    known = _EITHER_WAY | (_WITH_CONTENT if has_content else _WITHOUT_CONTENT)
    passed = {name for block in _ENVIRONMENT.finditer(whole) for name in re.findall(_VARIABLE, block[0])}
    return Settings(
        python=_first(_PYTHON, texts.get(SETUP_ACTION, "")) or Settings().python,
        branch=branch,
        include_content=has_content,
        env=sorted(passed - named_in_specs - USUAL_DRIFT_VARIABLES.names),
        written={name: text_digest((top / name).read_bytes()) for name in texts if digests[name] in known},
    )


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    return next(iter(pattern.findall(text)), None)


def _digest(text: str, top: Path, folder: str, branch: str) -> str:
    parent, name = os.path.split(dependency_file(top, folder))
    installed = "." if name == "pyproject.toml" else f"--requirement {name}"
    for part in (
        _DEPENDENCIES.format(json.dumps(parent or ".", ensure_ascii=False), installed),
        _LARGE_FILES,
        *(f"          {option}\n" for option in checkout_options(top)),
        f'    branches: ["{branch}"]\n',
        f" && github.ref_name == '{branch}'",
    ):
        text = text.replace(part, "")
    text = re.sub(r'OLOPROOF_SOURCE: ".*"\n|(?<="\$OLOPROOF_SOURCE") pyarrow| {8}with:\n(?! {10})', "", text)
    for pattern in (_ENVIRONMENT, _PYTHON, _FOLDER):
        text = pattern.sub("", text)
    return text_digest(text.encode())[:16]
