import re
from runpy import run_path
from typing import get_args

from oloproof_schema.drift.record import Outcome
from oloproof_schema.errors import Exit
from oloproof_schema.reasons import REASONS
from support.installing import CHECKOUT

DOCS = CHECKOUT / "docs"


def first_cells(heading):
    section = (DOCS / "codes.md").read_text("utf-8").partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return sorted(re.findall(r"^\| `(\w+)` \|", section, re.MULTILINE))


def test_the_reference_is_current():
    current = run_path(str(DOCS / "make_reference.py"))["reference"]()
    assert (DOCS / "reference.md").read_text("utf-8") == current, "run `python docs/make_reference.py`"


def test_the_reference_links_to_its_own_headings():
    page = (DOCS / "reference.md").read_text("utf-8")
    anchors = [heading.lower().replace(".", "") for heading in re.findall(r"^##+ (.+)", page, re.MULTILINE)]
    assert sorted(set(re.findall(r"\]\(#(\w+)\)", page))) == sorted(anchors)


def test_the_tables_list_every_code_and_no_other():
    assert first_cells("Exit codes") == [str(code.value) for code in Exit]
    assert first_cells("Reason codes") == sorted(REASONS.keys() - get_args(Outcome))
    assert first_cells("Drift outcomes") == sorted(get_args(Outcome))
