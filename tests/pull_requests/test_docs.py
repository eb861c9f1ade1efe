import re
from runpy import run_path

from oloproof_schema.errors import Exit
from oloproof_schema.reasons import REASONS, exit_code_of
from support.installing import CHECKOUT
from support.project import cases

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
    assert first_cells("Reason codes") == sorted(
        code for code in REASONS.keys() - {"stable"} if not exit_code_of([code])
    )


def test_every_reason_that_blocks_has_its_entry(project):
    titles = re.findall(r"^### (.+)", (DOCS / "blocked.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(", ".join(titles).split(", ")) == sorted(code for code in REASONS if exit_code_of([code]))
    blocked = project.setup(cases(10, 40)).cli("run")
    explained = project.cli(*re.search(r"For more: `oloproof (.*?)`", blocked.out)[1].split())
    assert "not bad luck" in explained.out and "max_failures" not in explained.out
    assert "did you mean `stale_evidence`" in project.cli("explain", "stale_evidenc").err


def test_every_link_leads_to_a_page_and_a_heading():
    for page in (*CHECKOUT.glob("*.md"), *DOCS.rglob("*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            titles = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
            assert not anchor or anchor in anchors, (page.name, name, anchor)
