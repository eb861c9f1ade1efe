"""This module tells the files that Oloproof wrote or printed from the user's own, by how they start and end."""

import os
import re
from pathlib import Path

_WINDOW = 8192
_HTML = r'<!doctype html>\n<html lang="en">\n<head>\n(?:<meta .*\n)+'
# With `2>&1`, warnings come before the result.
_WARNINGS = r"(?:warning: .*\n(?:[ \d-].*\n)*\n)*"
_ID = "[0-9a-f]{12}"
_DIGEST = '"[0-9a-f]{64}"'
_TITLES = (
    rf"Run {_ID} (?:of .*: [\d,]+ cases? in |against the baseline {_ID})",
    rf"Plan {_ID}: \w+ for ",
    rf"Compared with .* \({_ID}\)\. .*(?:the gate|in meaning)",
    r"Recipe .*: rule `.* seeds?\b",
    r"Leakage check: [\d,]+ cases? ",
    rf"Drift check {_ID} of ",
    r"Drift baseline(?:: .*)?\n\n(?:Recorded \d|Dropped |Not recorded\n|DONE: )",
    r"Oloproof status\b.*\n\n",
    rf"== .* ==\n{_WARNINGS}(?:(?:Run|Plan) {_ID}|Compared with |Valid: )",
)
_STARTS = {
    "labelling page": _HTML + r"<title>Labels for .*\n<style>",
    "HTML report": _HTML + r'<title>.*\n<link rel="icon" href="data:,">\n'
    r'(?:<style>/\* Colours, type and the frame of a page|<link rel="stylesheet" href="[./]*assets/site\.css">)'
    r'|<!doctype html>\n<html lang="en">\n<head>\n(?:<meta .*\n)*<meta name="generator" content="Oloproof">',
    "Markdown report": rf"# Run {_ID}\n\n.* cases? · .* UTC\n",
    "Markdown summary": _WARNINGS + r"### (?:Oloproof(?: plan(?:: .*)?| could not make a plan|: \d+ projects?)\n"
    r"|[✅❌⚠🔍➖].*\n\n(?:.*\(`[\w ]+, exit \d`\)\n|(?:.*\n)*\| Evidence \| Result \| Finding \|\n))",
    "JUnit report": r'<\?xml .*\n<testsuites .*\n  <testsuite name="oloproof(?:\.[^"]*)?" .*\n'
    r'    <properties(?: />|>\n      <property name="record" )',
    "saved plan": rf'\{{\n  "digest": {_DIGEST},\n  "config": .*\n  "policy": .*\n  "overrides": ',
    "drift baseline": r'\{\n  "format": 1,\n  (?:"probes": \{\n    ".*": \{\n      "prompt": '
    r'|"model": .*\n  "captured_at": .*\n  "outputs": \{)',
    "label file": r'\{"item": ?"item-[0-9a-f]{20}", ?"label":',
    "label sheet": r"item[,;\t]case[,;\t]label[,;\t]labelled_by[,;\t].*\n\"?item-[0-9a-f]{20}",
    "site manifest": r"The files that `oloproof site` wrote here",
    "terminal output": _WARNINGS + f"(?:{'|'.join(_TITLES)})",
    "JSON output": r'\{\n  "(?:runs|checks)": \[(?:\]\n\}\n\Z|\n    \{\n      "(?:run|check)_id": ' + _DIGEST + ")",
}
_SCHEMA_END = r'\n  "title": "(?:Project|Policy|Seeds|Drift|Metamorphic)Spec",\n  "type": "object"\n\}\n\Z'
_SCHEMA_START = '{\n  "$schema": "https://json-schema.org/draft/2020-12/schema",\n  "$defs": {\n'
_KEY = re.compile(r'"(\w+)":')
_JSON_KEYS = (
    "exit_code diagnostics",
    "run_id release_action exit_code",
    "run_id format created_at plan_digest",
    "run_id total cases",
    "run_id file items",
    "digest format kind project inputs",
    "answer ok exit_code reasons",
    "metric estimate rule_id state recipe",
    "status exit_code training_rows leaked",
    "check_id format created_at",
    "baseline_path recorded refused",
    "added known blank earlier",
    "path files include_content",
    "records objects bytes",
    "projects not_run removed exit_code",
)
"""For each document that `--json` prints, keys that it has near its start or end, however it is indented."""


def written_by_us(path: Path) -> str | None:
    """The kind of file that it is. None for anyone else's, and for one that is empty, unreadable or not a file."""
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as file:
            if b"\0" in (first := file.read(_WINDOW)):
                return None
            file.seek(max(0, file.seek(0, os.SEEK_END) - _WINDOW))
            last = file.read(_WINDOW)
    except OSError:
        return None
    head, tail = (data.decode("utf-8-sig", "replace").replace("\r\n", "\n") for data in (first, last))
    if kind := next((kind for kind, start in _STARTS.items() if re.match(start, head)), None):
        return kind
    if head.startswith(_SCHEMA_START) and re.search(_SCHEMA_END, tail):
        return "JSON Schema"
    keys = set(_KEY.findall(f"{head}\n{tail}")) if head.startswith("{") else set()
    return "JSON output" if any(keys.issuperset(wanted.split()) for wanted in _JSON_KEYS) else None
