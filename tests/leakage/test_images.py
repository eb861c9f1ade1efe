import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image

FIRST, SECOND = [f"c{n}" for n in range(20)], {f"c{n}" for n in range(20, 40)}


@pytest.fixture(scope="module")
def photo():
    return Image.fromarray(load_sample_image("flower.jpg")).resize((160, 107))


def resized_to(side, method):
    return lambda image: image.resize((side, side), method)


def there_and_back(image):
    return image.resize((16, 16), Image.Resampling.BILINEAR).resize((8, 8), Image.Resampling.BILINEAR)


@pytest.mark.parametrize(
    ("form", "resize"),
    [
        ("files", resized_to(28, Image.Resampling.BICUBIC)),
        ("files", resized_to(12, Image.Resampling.NEAREST)),
        ("rows of pixels", resized_to(16, Image.Resampling.BILINEAR)),
        ("flat pixels", resized_to(16, Image.Resampling.LANCZOS)),
        ("flat pixels", there_and_back),
    ],
)
def test_planted_digits(check, project, form, resize):
    digits = [Image.fromarray((pixels * 15).astype(np.uint8)) for pixels in load_digits().images]
    digits = [digits[index] for index in np.random.default_rng(0).permutation(len(digits))]
    tests = digits[:360]
    training = [*digits[360:], *tests[:20], *map(resize, tests[20:40])]

    def written(image, name):
        if form == "files":
            image.save(project.root / name)
            return {"image": name}
        pixels = np.asarray(image) / 15
        return {"image": (pixels.ravel() if form == "flat pixels" else pixels).tolist()}

    cases = [written(image, f"test-{n}.png") for n, image in enumerate(tests)]
    exact = check(cases, [written(image, f"train-{n}.bmp") for n, image in enumerate(training)]).json
    assert (exact["leaked"], exact["near"]) == (FIRST, [])
    near = check(cases, None, "--near").json
    assert near["leaked"] == FIRST
    assert len(SECOND & set(near["near"])) >= 19
    assert len(set(near["near"]) - SECOND) <= 3


def test_images_compare_by_pixels_not_by_name_or_bytes(check, project, photo):
    (project.root / "train").mkdir()
    photo.save(project.root / "a.png")
    photo.rotate(180).save(project.root / "b.png")
    photo.convert("L").save(project.root / "c.png")
    upright = Image.Exif()
    upright[0x0112] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(project.root / "train/turned.png", exif=upright)
    photo.convert("L").convert("RGB").save(project.root / "train/grey.tiff")
    cases = [{"image": f"{name}.png"} for name in "abc"]
    assert check(cases, "image\nturned.png\ngrey.tiff\n", name="train/list.csv").json["leaked"] == ["c0", "c2"]
    assert check(cases, None, name="train").json["leaked"] == ["c0", "c2"]
    project.write("train/broken.png", b"x")
    assert "`broken.png` is not a readable image\n--> train\n" in check(cases, None, name="train").err


def test_a_recompressed_photo_is_near_but_another_colouring_is_not(check, project, photo):
    photo.save(project.root / "a.png")
    Image.merge("RGB", photo.split()[::-1]).save(project.root / "b.png")
    photo.resize((100, 67)).save(project.root / "small.jpg", quality=40)
    cases, rows = [{"image": "a.png"}, {"image": "b.png"}], [{"image": "small.jpg"}]
    assert (check(cases, rows).code, check(cases, rows, "--near").json["near"]) == (0, ["c0"])


@pytest.mark.parametrize(
    ("case", "row", "words"),
    [
        ("a.png", "absent.png", ["training.jsonl:2", "no file `absent.png`"]),
        ("a.png", "broken.png", ["training.jsonl:2", "`broken.png` is not a readable image"]),
        ("broken.png", "a.png", ["suite.jsonl:1", "case `c0`"]),
        ("absent.png", "a.png", ["suite.jsonl:1", "no file `absent.png`"]),
    ],
)
def test_an_unreadable_image_is_named_and_nothing_is_recorded(check, project, photo, case, row, words):
    photo.save(project.root / "a.png")
    project.write("broken.png", (project.root / "a.png").read_bytes()[:200])
    outcome = check([{"image": case}], [{"image": "a.png"}, {"image": row}], "--record")
    assert outcome.code == 2
    assert all(word in outcome.err for word in words), outcome.err
    assert not (project.root / ".oloproof").exists()


def test_a_clean_record_lapses_when_a_training_image_is_replaced(project, photo):
    suite = [{"id": n, "input": {"image": "a.png", "say": "a"}, "expected": {"label": "a"}} for n in range(30)]
    project.setup(suite, policy={"leakage": "required"}, dataset={"path": "suite.jsonl", "duplicates": "independent"})
    photo.save(project.root / "a.png")
    photo.rotate(180).save(project.root / "b.png")
    project.write("t.csv", "image,say\nb.png,a\n")
    project.cli("leakage", "check", "--training", "t.csv", "--record")
    assert project.cli("run").code == 0
    photo.save(project.root / "b.png")
    assert project.cli("gate", "--json", "--set", "system.ignore=[b.png]").json["reasons"] == ["leakage_not_checked"]
    (project.root / "b.png").unlink()
    assert project.cli("gate").code == 0


def test_media_are_the_same_under_any_name_and_inside_parquet(check, project):
    import pandas as pd
    from PIL import Image

    for name, shade in (("a.png", 10), ("b.avif", 200)):
        Image.new("RGB", (8, 8), (shade, 0, 0)).save(project.root / name)
    project.write("c.nii", b"volume")
    for name in ("b.avif", "c.nii"):
        project.write(f"train/other-{name}", (project.root / name).read_bytes())
    cases = [{"image": name} for name in ("a.png", "b.avif", "c.nii")]
    assert check(cases, None, name="train").json["leaked"] == ["c1", "c2"]
    inside = pd.DataFrame({"image": [{"bytes": (project.root / "a.png").read_bytes(), "path": None}]})
    assert check(cases, inside.to_parquet(), name="t.parquet").json["leaked"] == ["c0"]
