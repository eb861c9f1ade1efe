"""This module follows a tutorial as its reader would."""

import re
from dataclasses import dataclass

_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_NEXT = "@@ next command"
_VARYING = re.compile(r"\b[0-9a-f]{12}\b|\b\d+\.\d+ s\b")


@dataclass
class Command:
    line: str
    shown: str
    printed: str = ""
    code: int = 0

    @property
    def is_as_shown(self):
        """`…` stands for anything. Ids and times may differ, and an exit code is the one that is printed, or 0."""
        shown, printed = (" ".join(_VARYING.sub("?", text).split()) for text in (self.shown, self.printed))
        pattern = ".*".join(re.escape(part.strip()) for part in shown.split("…"))
        promised = re.search(r"\(exit (\d)\)|# exit (\d)", f"{self.line} {shown}")
        return bool(re.fullmatch(pattern, printed)) and self.code == (
            int(promised[promised.lastindex]) if promised else 0
        )


def follow(page, installation, folder):
    """A block that starts with a file's name is written there. One shell runs the rest, and must not fail in `sh`."""
    commands, script = [], ""
    for language, text in _BLOCK.findall(page.read_text("utf-8")):
        if language == "console":
            for line, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                commands.append(Command(line, shown))
                script += f'echo "{_NEXT}"; code=0\n{{ {line}\n}} 2>&1 || code=$?; echo "{_NEXT} $code"\n'
        elif language == "sh":
            script += text
        else:
            name, _, content = text.removeprefix("# ").partition("\n")
            script += f"cat > {name} <<'END'\n{content}END\n"
    author = {f"GIT_{who}_{key}": "test" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
    outcome = installation.shell(script, folder, author)
    assert outcome.code == 0, outcome
    results = re.findall(rf"{_NEXT}\n(.*?){_NEXT} (\d+)", outcome.out, re.DOTALL)
    for command, (printed, code) in zip(commands, results, strict=True):
        command.printed, command.code = printed, int(code)
    return commands
