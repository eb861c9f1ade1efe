import io
import time

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from oloproof_runtime.engine.store import Store
from oloproof_schema import limits
from support.perturbing import column, exported, label, noise_image, relate

PIXELS = """
import numpy as np
from PIL import Image

def predict(case):
    return np.asarray(Image.open(case["image"]))
"""
NAME = "def predict(case):\n    open(case['image'], 'rb').close()\n    return case['image']\n"
DARKER = {"kind": "brightness", "factor": 0.5}


def seen_by_the_system(project, image, perturb, name="a.png", **saving):
    image.save(project.root / name, **saving)
    outcome = relate(project, [{"id": "a", "input": {"image": name}}], perturb, "image", PIXELS).cli("run")
    assert outcome.code == 3, outcome.err
    return np.array(column(project, "output@t")["a"])


def test_a_sixteen_bit_ramp_stays_a_ramp_at_its_own_depth(project):
    ramp = np.linspace(0, 65535, 256).astype(np.uint16).reshape(16, 16)
    assert np.abs(seen_by_the_system(project, Image.fromarray(ramp), DARKER) - ramp / 2).max() <= 257
    stored = Store(project.root / ".oloproof").read(column(project, "image@t")["a"]["original"])
    assert np.asarray(Image.open(io.BytesIO(stored))).ravel().tolist() == list(range(256))


def palette():
    image = Image.new("P", (4, 4), 1)
    image.putpalette([0, 0, 0, 200, 100, 50])
    return image


@pytest.mark.parametrize(
    ("image", "name", "saving", "colour"),
    [
        (palette(), "a.png", {}, [100, 50, 25]),
        (palette(), "a.gif", {"transparency": 1}, [128, 128, 128]),
        (Image.new("CMYK", (4, 4), (255, 0, 55, 0)), "a.tiff", {}, [0, 128, 100]),
        (Image.new("RGBA", (4, 4), (0, 0, 0, 0)), "a.png", {}, [128, 128, 128]),
        (Image.new("LA", (4, 4), (0, 155)), "a.png", {}, 50),
        (Image.new("1", (4, 4), 1), "a.png", {}, 128),
    ],
)
def test_images_are_perturbed_as_a_person_sees_them(project, image, name, saving, colour):
    assert seen_by_the_system(project, image, DARKER, name, **saving)[0, 0].tolist() == colour


def test_exif_rotation_is_applied_once(project):
    image, exif = Image.fromarray(np.array([[10, 20, 30], [40, 50, 60]], np.uint8)), Image.Exif()
    exif[0x0112] = 6
    assert seen_by_the_system(project, image, DARKER, exif=exif).tolist() == [[20, 5], [25, 10], [30, 15]]


def test_blur_jpeg_and_occlusion_do_what_they_say(project):
    image = noise_image(0)
    pixels = np.asarray(image, dtype=float)
    blurred = seen_by_the_system(project, image, {"kind": "blur", "radius": 2})
    assert np.abs(blurred - gaussian_filter(pixels, (2, 2, 0)))[8:-8, 8:-8].max() < 4

    image.save(buffer := io.BytesIO(), "JPEG", quality=20)
    assert (seen_by_the_system(project, image, {"kind": "jpeg", "quality": 20}) == Image.open(buffer)).all()

    covered = seen_by_the_system(project, image, {"kind": "occlusion", "size": 0.5, "fill": 7})
    rows, columns = np.nonzero((covered != pixels).any(axis=2))
    assert (len(rows), np.ptp(rows), np.ptp(columns)) == (256, 15, 15) and set(covered[rows, columns].flat) == {7}


def test_an_image_that_the_transform_leaves_alone_is_excluded(project):
    Image.new("L", (8, 8), 90).save(project.root / "flat.png")
    relate(project, [{"input": {"image": "flat.png"}}], {"kind": "blur"}, "image", NAME)
    run = project.cli("run", "--json")
    assert (run.code, run.decision["cases"]) == (3, {"observed": 0, "missing": 0, "excluded": 1})


def test_two_images_that_many_cases_share_are_each_stored_once(project):
    for number in range(2):
        noise_image(number, 600).save(project.root / f"{number}.png")
    assert (project.root / "0.png").stat().st_size > 10**6
    suite = [{"input": {"image": f"{n % 2}.png", "n": n}} for n in range(200)]
    relate(project, suite, {"kind": "blur"}, "image", NAME).cli("run")
    project.cli("run")
    assert len(project.cli("inspect", "--json").json["table"]["attachments"]) == 4
    assert all(column(project, "image@t").values())
    assert sum(map(len, project.snapshot(".oloproof").values())) < 10**6
    assert project.cli("store", "verify").code == 0


def test_copies_are_named_like_their_originals_the_same_everywhere_and_removed(project):
    (project.root / "data").mkdir()
    noise_image(0).save(project.root / "data/a.png")
    app = "def predict(case):\n    open('data/' + case['image'], 'rb').close()\n    return case['image']\n"
    relate(project, [], {"kind": "occlusion"}, "image", app, dataset="data/suite.jsonl")
    project.write("data/suite.jsonl", [{"id": name, "input": {"image": "a.png"}} for name in "ab"])
    run = project.cli("run", "--json")
    names = set(column(project, "output@t").values())
    assert run.decision["cases"]["observed"] == len(names) == 2
    assert all(name.startswith("../.oloproof/copies/") for name in names)
    assert not list((project.root / ".oloproof/copies").iterdir())
    assert list(project.cli("inspect", "--json").json["system"]["files"]) == ["app.py"]
    assert project.cli("run", "--reuse", "latest", "--json").json["usage"]["system@t"]["reused"] == 2

    noise_image(1).save(project.root / "data/a.png")
    assert project.cli("run", "--reuse", "latest", "--json").json["usage"]["system@t"]["reused"] == 0


def test_a_run_does_not_remove_the_copies_that_another_is_reading(project):
    noise_image(0).save(project.root / "a.png")
    app = """
        import os, time
        def predict(case):
            if os.environ.get("SLOW") and "copies" in case["image"]:
                open("waiting", "w").close()
                while os.path.exists("waiting"):
                    time.sleep(0.01)
            return len(open(case["image"], "rb").read())
    """
    relate(project, [{"input": {"image": "a.png"}}], {"kind": "blur"}, "image", app)
    with project.spawn("run", "--json", env={"SLOW": "1"}) as slow:
        while not (project.root / "waiting").exists() and slow.poll() is None:
            time.sleep(0.02)
        project.cli("run")
        (project.root / "waiting").unlink()
        assert '"observed": 1' in slow.communicate()[0]


@pytest.mark.parametrize("fault", ["not an image", "cut off", "too large"])
def test_a_bad_image_is_named_before_anything_is_called_or_stored(project, monkeypatch, fault):
    noise_image(0, 8).save(project.root / "good.png")
    noise_image(1, 64).save(bad := project.root / "bad.png")
    if fault == "too large":
        monkeypatch.setattr(limits, "IMAGE_PIXELS", 1000)
    else:
        bad.write_bytes(b"<html>" if fault == "not an image" else bad.read_bytes()[:5000])
    suite = [{"id": name, "input": {"image": f"{name}.png"}} for name in ("good", "bad")]
    outcome = relate(project, suite, {"kind": "blur"}, "image", NAME).cli("run")
    assert outcome.code == 2 and "case `bad`: `bad.png`" in outcome.err and "suite.jsonl:2" in outcome.err
    assert not (project.root / ".oloproof").exists()


def test_labellers_get_the_very_copy_that_the_system_got_and_labels_follow_the_pixels(project):
    for number in range(3):
        noise_image(number).save(project.root / f"{number}.png")
    suite = [{"id": n, "input": {"image": f"{n}.png"}} for n in range(3)]
    relate(project, suite, {"kind": "occlusion"}, "image", PIXELS).cli("run")
    for row in exported(project):
        assert np.asarray(Image.open(project.root / row["copy"])).tolist() == column(project, "output@t")[row["case"]]
    label(project)
    noise_image(9).save(project.root / "0.png")
    assert project.cli("run", "--json").json["standings"][0]["labels"] == 2


def test_a_copy_is_found_from_a_data_folder_that_is_a_link(project, tmp_path):
    (elsewhere := tmp_path / "mounted/data").mkdir(parents=True)
    (project.root / "data").symlink_to(elsewhere)
    noise_image(0).save(elsewhere / "a.png")
    app = "def predict(case):\n    return len(open('data/' + case['image'], 'rb').read())\n"
    relate(project, [], DARKER, "image", app, dataset="data/suite.jsonl")
    project.write("data/suite.jsonl", [{"input": {"image": "a.png"}}])
    assert project.cli("run", "--json").decision["cases"]["observed"] == 1
