"""The labelling page, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

from support.perturbing import POLITE, noise_image, relate, text_cases

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser, project):
    problems = []

    def opened():
        project.cli("run")
        assert project.cli("labels", "export").code == 0
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.goto((project.root / "labelling.html").as_uri())
        return page

    with browser.new_context(offline=True) as context:
        yield opened
    assert not problems


def save_and_import(page, project):
    page.keyboard.press("s")
    page.keyboard.type("a test script")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.keyboard.press("s")
    download.value.save_as(project.root / download.value.suggested_filename)
    assert project.cli("labels", "import", download.value.suggested_filename).code == 0
    return [json.loads(line) for file in project.snapshot("labels").values() for line in file.splitlines()]


def test_labelling_by_keyboard_survives_a_reload_and_imports(project, open_page):
    relate(project, text_cases(5), POLITE, "text")
    page = open_page()
    assert page.inner_text("mark").strip() == "Please:"
    for key in ("y", "y", "ArrowLeft", "N", "Control+y", "u"):
        page.keyboard.press(key)
    page.reload()
    assert page.inner_text("#place").startswith("4 of 5")
    for _ in range(3):
        page.keyboard.down("y")
    labels = save_and_import(page, project)
    assert [each["label"] for each in labels] == ["yes", "no", "unsure", "yes"]
    assert {each["labelled_by"] for each in labels} == {"a test script"}


def test_users_text_stays_text_and_images_load(project, open_page):
    hostile = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }} <!--"
    noise_image(0).save(project.root / "a.png")
    suite = [{"id": hostile, "input": {"n": 0, "text": hostile, "image": "a.png"}}]
    relate(project, suite, POLITE, "text", transform={"description": hostile})
    page = open_page()
    assert page.inner_text("#sides figure div") == page.inner_text("#guidance") == hostile
    assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [32]


def test_scores_are_typed_and_must_be_in_range(project, open_page):
    project.write("grader.py", "def grade(output):\n    return 3\n")
    evaluator = {"type": "python", "criterion": "tone", "callable": "grader:grade", "score_range": [1, 5]}
    project.setup(
        text_cases(2), "predict = repr", evaluators=[evaluator], rules=[{"id": "r", "metric": "tone", "min": 2}]
    )
    page = open_page()
    for key in ("y", "9", "Enter", "Backspace", "4", ".", "5", "Enter", "u"):
        page.keyboard.press(key)
    assert [each["label"] for each in save_and_import(page, project)] == [4.5, "unsure"]
