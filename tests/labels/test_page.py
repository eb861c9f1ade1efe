"""The labelling page, in real browsers: every answer is imported once, under the right name."""

import json

import pytest

from support.browser import DESKTOP, PHONE, Visitor
from support.perturbing import POLITE, noise_image, relate, text_cases
from support.waiting import wait_for


def export(project):
    project.cli("run")
    assert project.cli("labels", "export").code == 0
    return (project.root / "labelling.html").as_uri()


def started(page):
    wait_for(lambda: page.evaluate("!!document.querySelector('#welcome:not([hidden]), .work:not([hidden])')"))
    return page


def sign_in(page, name="a test script"):
    started(page).click("#name")
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    return page


@pytest.fixture
def new_tab(each_browser):
    def opened(address, name="a test script"):
        page = context.new_page()
        page.goto(address)
        return sign_in(page, name)

    with each_browser.new_context() as context:
        yield opened


@pytest.fixture
def pairs(project):
    return export(relate(project, text_cases(5), POLITE, "text"))


@pytest.fixture
def scores(project):
    project.write("grader.py", "def grade(output):\n    return 3\n")
    evaluator = {"type": "python", "criterion": "tone", "callable": "grader:grade", "score_range": [1, 5]}
    rules = [{"id": "r", "metric": "tone", "min": 2}]
    return export(project.setup(text_cases(4), "predict = repr", evaluators=[evaluator], rules=rules))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def hold(page, key):
    for _ in range(3):
        page.keyboard.down(key)
    page.keyboard.up(key)


def save(page, project):
    with page.expect_download() as download:
        page.keyboard.press("s")
    name = download.value.suggested_filename
    download.value.save_as(project.root / name)
    assert page.inner_text("#status").endswith(f"oloproof labels import {name}")
    return name


def imported(project, *files):
    assert project.cli("labels", "import", *files).code == 0
    labels = [json.loads(line) for file in project.snapshot("labels").values() for line in file.splitlines()]
    return [(each["labelled_by"], each["label"]) for each in labels]


def answers(page, project):
    return [label for _, label in imported(project, save(page, project))]


def test_labelling_by_keyboard_survives_a_reload_and_imports(project, pairs, new_tab):
    page = new_tab(pairs)
    assert page.inner_text("mark").strip() == "Please:"
    press(page, "y", "y", "ArrowLeft", "N", "Control+y", "u")
    page.reload()
    assert started(page).inner_text("#place").startswith("4 of 5")
    hold(page, "y")
    assert answers(page, project) == ["yes", "no", "unsure", "yes"]


def test_a_correction_gets_a_file_of_its_own_and_wins_in_any_order(project, pairs, new_tab):
    page = new_tab(pairs, "script")
    press(page, "y", "y")
    first = save(page, project)
    press(page, "ArrowLeft", "n")
    assert "Saved" not in page.inner_text("#status")
    second = save(page, project)
    assert first != second
    assert imported(project, second, first) == imported(project, first) == [("script", "yes"), ("script", "no")]


def test_two_tabs_add_to_one_labellers_answers(project, pairs, new_tab):
    one, other = new_tab(pairs, "Script"), new_tab(pairs, "script")
    press(one, "y")
    press(other, "ArrowRight", "n")
    press(one, "ArrowRight", "u")
    assert answers(one, project) == ["yes", "no", "unsure"]


def test_a_second_labeller_starts_afresh_and_the_first_can_go_on(project, pairs, new_tab):
    page = new_tab(pairs, "script a")
    press(page, "y", "y")
    page.click("#leave")
    assert sign_in(page, "script b").inner_text("#status").startswith("0 of 5")
    press(page, "n")
    assert imported(project, save(page, project)) == [("script b", "no")]
    page = new_tab(pairs, "script c")
    page.click("#leave")
    assert "Go on as script a: 2 of 5, not saved" in page.inner_text("#known")
    assert imported(project, save(sign_in(page, "script a"), project))[1:] == [("script a", "yes")] * 2


def test_a_double_click_or_a_held_enter_labels_one_item(project, pairs, new_tab):
    page = new_tab(pairs)
    page.dblclick("[data-answer=no]")
    assert page.inner_text("#place").startswith("2 of 5")
    hold(page, "Enter")
    assert answers(page, project) == ["no", "no"]


def test_a_typed_score_is_kept_however_the_item_is_left_and_must_be_in_range(project, scores, new_tab):
    page = new_tab(scores)
    press(page, "y", "9", "Enter", "ArrowRight", "Backspace", "4", ".", "5", "ArrowRight", "2", "ArrowLeft")
    hold(page, "Enter")
    assert page.inner_text("#place").startswith("2 of 4")
    press(page, "Enter", "1")
    page.reload()
    press(started(page), "5")
    assert answers(page, project) == [4.5, 2, 1, 5]


def test_storage_is_left_alone_until_the_page_is_drawn(pairs, browser):
    """Any sooner, about one load in a hundred of Chromium's gets storage that is empty and keeps nothing."""
    with Visitor(browser, pairs) as visitor:
        visitor.page.add_init_script("""
            let drawn = false;
            requestAnimationFrame(() => (drawn = true));
            Object.defineProperty(window, "localStorage", { get() { window.wasDrawn ??= drawn; return {}; } });
        """)
        assert started(visitor.open("")).evaluate("wasDrawn")


def test_without_storage_the_tab_keeps_the_work_and_warns_before_closing(project, pairs, browser):
    with Visitor(browser, pairs) as visitor:
        visitor.page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error('no'); }})")
        page = sign_in(visitor.open(""))
        may_close = "dispatchEvent(new Event('beforeunload', {cancelable: true}))"
        press(page, "y", "n")
        assert not page.evaluate(may_close)
        assert answers(page, project) == ["yes", "no"] and page.evaluate(may_close) and visitor.problems == []


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_users_text_stays_text_images_load_and_the_page_is_accessible(project, browser, viewport):
    hostile = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }} <!--"
    noise_image(0).save(project.root / "a.png")
    chat = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    suite = [{"id": hostile, "input": {"n": 0, "text": hostile, "image": "a.png", "messages": chat}}]
    address = export(relate(project, suite, POLITE, "text", transform={"description": hostile}))
    with Visitor(browser, address, viewport) as visitor:
        page = started(visitor.open(""))
        assert visitor.violations() == []
        sign_in(page, hostile)
        assert page.inner_text("#sides figure div") == page.inner_text("#guidance") == hostile
        assert page.inner_text("#who") == hostile and "user: Hello\n\nassistant: Hi" in page.inner_text("#context")
        assert page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)") == [32]
        assert not visitor.overflows() and visitor.violations() == visitor.problems == []
