import json

import h5py
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.exceptions import NotFittedError
from sklearn.svm import SVC

import corruptbench
from corruptbench.errors import InputError
from corruptbench.formats.preprocessing import FileSettings, Preprocessing
from corruptbench.images import PixelScale
from corruptbench.methods import METHODS
from corruptbench.settings import load_kind
from corruptbench.store.model_file import FORMAT, read_model, write_classifier

DIGITS = load_digits(n_class=3)
TRAIN, TEST = DIGITS.images[:60], DIGITS.images[60:90]
WORDS = np.array(["zero", "one", "two"])[DIGITS.target]


def small_vb(**settings):
    return corruptbench.VBClassifier(dimensions=8, components=1, refinement="none", **settings)


@pytest.fixture
def path(tmp_path):
    corruptbench.save(small_vb().fit(TRAIN, WORDS[:60]), tmp_path / "model.h5")
    return tmp_path / "model.h5"


def edit_header(path, edit):
    with h5py.File(path, "r+") as file:
        header = json.loads(file.attrs["header"])
        edit(header)
        file.attrs["header"] = np.bytes_(json.dumps(header))


@pytest.mark.parametrize("kind", [k for k in METHODS if k not in ("photo", "probe")])
def test_every_kind_comes_back_the_same(kind, tmp_path):
    model = load_kind(METHODS, kind)()
    quick = {"components": 2, "refinement_steps": 2}
    model.set_params(**{name: quick[name] for name in quick if name in model.get_params()})
    model.fit(TRAIN, WORDS[:60])
    corruptbench.save(model, str(tmp_path / "model.h5"))
    loaded = corruptbench.load(str(tmp_path / "model.h5"))
    assert type(loaded) is type(model) and loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict(TEST), model.predict(TEST))
    np.testing.assert_allclose(loaded.predict_proba(TEST), model.predict_proba(TEST), atol=1e-5)
    if model.restores:
        np.testing.assert_allclose(loaded.restore(TEST), model.restore(TEST), atol=1e-3)


@pytest.mark.parametrize(
    "classes",
    [
        np.array([3, 7], dtype=np.uint8),
        np.array([-1.0, 1.0]),
        np.array([False, True]),
        np.array(["007", "é=1"]),
        np.array(["1", "NA"], dtype=object),
    ],
)
def test_labels_keep_their_type(classes, path):
    corruptbench.save(small_vb().fit(TRAIN, classes[DIGITS.target[:60] % 2]), path)
    np.testing.assert_array_equal(corruptbench.load(path).classes_, classes, strict=True)


def test_a_colour_model_keeps_its_channels(path):
    colour = TRAIN[..., None] * [1, 0.5, 0.25]
    model = load_kind(METHODS, "cnn")(epochs=1, width=2).fit(colour, WORDS[:60])
    corruptbench.save(model, path)
    loaded = corruptbench.load(path)
    np.testing.assert_allclose(loaded.predict_proba(colour), model.predict_proba(colour), atol=1e-5)
    with pytest.raises(InputError, match="3 channels, not 1"):
        loaded.predict(TRAIN)


def test_feature_names_and_settings_from_numpy(path):
    table = pd.DataFrame(DIGITS.data[:60], columns=DIGITS.feature_names)
    settings = {"iterations": np.int64(3), "random_state": np.random.RandomState(0)}
    corruptbench.save(small_vb(image_shape=(8, 8), **settings).fit(table, WORDS[:60]), path)
    loaded = corruptbench.load(path)
    assert (loaded.iterations, loaded.image_shape) == (3, (8, 8))
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(table.iloc[:, ::-1])


@pytest.mark.parametrize(
    ("steps", "normalise"),
    [
        (Preprocessing(resize=(8, 8)), None),
        (Preprocessing(), "range"),
        (Preprocessing(colour=True, resize=10, crop=(8, 8), keeps_finished=True), None),
    ],
)
def test_saving_a_loaded_model_keeps_its_preprocessing_until_it_is_refitted(path, steps, normalise):
    settings = FileSettings(PixelScale(0, 99), steps, normalise)
    write_classifier(path, read_model(path)._replace(files=settings))
    model = corruptbench.load(path)
    corruptbench.save(model, path)
    assert read_model(path).files == settings
    corruptbench.save(model.fit(0.2 + TRAIN / 32, WORDS[:60]), path)
    assert read_model(path).files == FileSettings(PixelScale(0, 1))


def test_a_setting_that_the_file_lacks_takes_its_default(path):
    edit_header(path, lambda header: header["settings"].pop("iterations"))
    assert corruptbench.load(path).iterations == corruptbench.VBClassifier().iterations


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": FORMAT + 1}, f"has format {FORMAT + 1}.*upgrade"),
        ({"kind": "os:system"}, "unknown kind"),
        ({"settings": {"novelty": 1}}, "novelty.*newer corruptbench"),
        ({"file": "other"}, "not a corruptbench model file"),
        ({"shape": 8}, "not a corruptbench model file"),
    ],
)
def test_a_header_that_cannot_be_followed_is_refused(path, change, message):
    edit_header(path, lambda header: header.update(change))
    with pytest.raises(InputError, match=f"model.h5: .*{message}"):
        corruptbench.load(path)


def test_foreign_cut_off_and_altered_files_are_refused(path):
    content = path.read_bytes()
    with h5py.File(path, "r") as file:
        names = []
        file.visit(names.append)
        arrays = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        at = max(arrays, key=lambda array: array.size).id.get_offset()
    h5py.File(path, "w").close()
    altered = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
    for wrong in (path.read_bytes(), b"", b"text", content[:-100], content[:100], altered):
        path.write_bytes(wrong)
        with pytest.raises(InputError, match=r"model\.h5: not a corruptbench model file"):
            corruptbench.load(path)


def test_only_fitted_built_in_classifiers_are_saved(tmp_path):
    class Mine(corruptbench.VBClassifier):
        pass

    for model in (SVC(), Mine()):
        with pytest.raises(InputError, match="arrays and no code"):
            corruptbench.save(model, tmp_path / "model.h5")
    with pytest.raises(NotFittedError):
        corruptbench.save(small_vb(), tmp_path / "model.h5")
    assert not list(tmp_path.iterdir())
