import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from corruptbench.columns.imported import Imported
from corruptbench.errors import InputError
from corruptbench.images import Domain, PixelScale

DOMAIN = Domain(np.array(["3", "NA", "+1"]), (8, 8), PixelScale(0, 1))
GOOD = "corruption,index,label,probability\nfog,1,NA,0.5\nfog,0,3,1\nfog,2,+1,0.25\n"


def read(tmp_path, text, draw=0):
    (tmp_path / "p.csv").write_bytes(text.encode())
    return (
        Imported(tmp_path / "p.csv")
        .prepare(DOMAIN, None)
        .for_row("fog", draw, np.arange(3), np.arange(3), "")
    )


def test_exported_images_labelled_elsewhere_give_the_same_cells(cli, table, linear):
    linear.save_onnx("net.onnx")
    rows = "dataset: digits\nrepeats: 2\ncorruptions: {clean: none, '=T 0.3': impulse}"
    ours = table(["Net: {kind: onnx, path: net.onnx}"], rows)
    cli("corrupt", "t.yaml", "--export", "damaged")
    tables = []
    for folder, corruption, draw in pd.read_csv("damaged/index.csv").to_numpy():
        images = np.load(f"damaged/{folder}/arrays.npz")["images"]
        first = pd.read_csv(f"damaged/{folder}/labels.csv")["path"][0]
        np.testing.assert_allclose(
            Image.open(f"damaged/{folder}/{first}"), images[0] * 255 / 16, atol=0.51
        )
        weights = np.exp(images.reshape(-1, 64) / 16 @ linear.weights.T + linear.bias)
        answers = {"label": weights.argmax(axis=1), "probability": weights.max(1) / weights.sum(1)}
        tables.append(pd.DataFrame({"corruption": corruption, "draw": draw, **answers}))
    pd.concat(tables).sample(frac=1, random_state=0).to_csv("theirs.csv", index_label="index")
    theirs = table(["Net: {kind: predictions, path: theirs.csv}"], rows)
    assert theirs.cells == {name: cell | {"ms_per_image": ""} for name, cell in ours.cells.items()}
    Path("theirs.csv").write_text("corruption,index,label\n")
    assert "no line for the row 'clean'" in cli("run", "t.yaml", code=2).stderr


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "\ufeff" + GOOD.replace("\n", "\r\n") + "\r\n,,,\r\n",
        GOOD.replace(",", ";").replace(".", ","),
        GOOD.replace(",", "\t").replace("label", "Label"),
        GOOD.replace(",", " , "),
        "Predictions of my network, second run\n\n" + GOOD.replace(",", "|"),
        GOOD.replace("0,3", "0.0,3.0").replace("+1", "'+1") + "other,0,3,1\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    answers = read(tmp_path, text)
    assert (answers.labels.tolist(), answers.error_probability.tolist()) == (
        [0, 1, 2],
        [0, 0.5, 0.75],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("fog,0,", "fog,3,"), "index 0 of the row 'fog' is missing"),
        (GOOD + "fog,1,3,1\n", "p.csv:5: index 1 of the row 'fog' is given twice"),
        (GOOD + "\nfog,3,3,1\n", "p.csv:6: index 3 of the row 'fog' is none of its 3 test images"),
        (GOOD.replace("NA", "cat"), "p.csv:2: unknown label 'cat'"),
        (GOOD.replace("NA", ""), "p.csv:2: the label is empty"),
        (GOOD.replace("0.25", "25"), "p.csv:4: the probability 25 is not from 0 to 1"),
        (GOOD.replace("0.25", ""), "p.csv:4: the probability nan is not"),
        (GOOD.replace("fog,1", "fog,1.5"), "p.csv:2: the index '1.5' is not a whole number"),
        (GOOD.replace("fog", "Fog"), "no line for the row 'fog'; it has 'Fog'"),
        (GOOD.replace("index", "image"), "no column is named 'index'"),
        ("", "found no header line"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_numbers_are_indices_only_where_no_class_is_a_number(tmp_path):
    (tmp_path / "p.csv").write_text("corruption,index,label\nfog,0,1\nfog,1,cat\n")
    pets = DOMAIN._replace(classes=np.array(["cat", "dog"]))
    column = Imported(tmp_path / "p.csv")
    assert column.prepare(pets, None).for_row(
        "fog", 0, np.arange(2), np.arange(2), ""
    ).labels.tolist() == [1, 0]
    with pytest.raises(InputError, match="unknown label '1'"):
        column.prepare(pets._replace(classes=np.array(["cat", "7"])), None).for_row(
            "fog", 0, np.arange(2), np.arange(2), ""
        )


def test_predictions_are_refused_once_their_row_has_changed(cli, home):
    Path("t.yaml").write_text(
        "dataset: {kind: digits, test_limit: 3}\ncorruptions: {fog: {kind: impulse, rate: 0.1}}\n"
        "methods: {Theirs: {kind: predictions, path: p.csv}}"
    )

    def export(*options):
        cli("corrupt", "t.yaml", "--export=damaged", "--jobs=1", *options)

    def predict():
        Path("p.csv").write_text("corruption,index,label\nfog,0,1\nfog,1,1\nfog,2,1\n")

    def is_refused(*options):
        return "has changed since the export" in cli("infer", "t.yaml", *options, code=2).stderr

    changed = "--set=corruptions.fog.rate=0.5"
    export(), predict(), export()
    cli("infer", "t.yaml", "--jobs=1")
    assert is_refused(changed) and is_refused("--set=seed=1")
    shutil.rmtree(home)
    export(changed)
    assert is_refused(changed)
    predict()
    cli("infer", "t.yaml", "--jobs=1", changed)
    shutil.rmtree("damaged")
    assert is_refused()
