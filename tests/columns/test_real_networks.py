"""Published networks on public images, against the few lines that anyone would write."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

HUB_MODEL = "microsoft/resnet-50"


@pytest.mark.slow
def test_resnet20_from_onnx_and_from_its_checkpoint_agree(table, shared):
    pytest.importorskip("onnxruntime"), pytest.importorskip("torch")
    onnx = f"ONNX: {{kind: onnx, path: '{shared}/models/cifar10-resnet20.onnx'}}"
    result = table([onnx, "Torch: resnet20"], "dataset: cifar10\ncorruptions: {clean: none}")
    assert result.accuracy == {("clean", "ONNX"): 91.73, ("clean", "Torch"): 91.73}


@pytest.mark.slow
def test_released_cifar10_c_files_score_as_in_a_plain_loop(table, shared):
    network, folder = shared / "models/cifar10-resnet20.onnx", shared / "samples/CIFAR-10-C"
    session = pytest.importorskip("onnxruntime").InferenceSession(network)
    result = table(
        [f"Net: {{kind: onnx, path: '{network}'}}"],
        f"dataset: cifar10\nsuite: {{kind: cifar10-c, path: '{folder}'}}",
    )
    assert len(result.cells) == 76 and {cell["n"] for cell in result.cells.values()} == {"20"}
    for name in {row.split()[0] for row, _ in result.cells} - {"clean"}:
        images = np.load(folder / f"{name}.npy").transpose(0, 3, 1, 2) / np.float32(255)
        (logits,) = session.run(None, {session.get_inputs()[0].name: images})
        right = logits.argmax(axis=1) == np.load(folder / "labels.npy")
        for severity, share in enumerate(right.reshape(5, -1).mean(axis=1), 1):
            assert result.accuracy[f"{name} {severity}", "Net"] == pytest.approx(100 * share)


def test_released_mnist_c_files_score_as_in_a_plain_loop(table, shared):
    from sklearn.linear_model import RidgeClassifier

    from corruptbench.formats.readers.idx import read_idx

    folder = shared / "samples/mnist_c"
    result = table(
        ["Ridge: sklearn.linear_model:RidgeClassifier"],
        f"dataset: {{kind: mnist, train_limit: 2000}}\nsuite: {{kind: mnist-c, path: '{folder}'}}",
    )
    images, labels = (
        read_idx(shared / f"data/mnist/train-{name}-ubyte.gz")[:2000]
        for name in ("images-idx3", "labels-idx1")
    )
    model = RidgeClassifier().fit(images.reshape(-1, 784) / 127.5 - 1, labels)
    assert len(result.cells) == 16
    for (row, _), accuracy in result.accuracy.items():
        files = folder / row.replace("clean", "identity")
        pixels = np.load(files / "test_images.npy").reshape(-1, 784) / 127.5 - 1
        share = model.score(pixels, np.load(files / "test_labels.npy"))
        assert accuracy == pytest.approx(100 * share, abs=0.51)  # single precision may tip one


@pytest.mark.slow
def test_a_hub_model_gets_images_of_its_size_unchanged(cli, shared):
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    from corruptbench.engine.collect import collect
    from corruptbench.engine.request import Request
    from corruptbench.engine.session import open_stages

    listing = shared / "samples/imagenet-classes.csv"
    for folder in sorted((shared / "samples/imagenet").iterdir())[::5]:
        shutil.copytree(folder, Path("photos", folder.name), copy_function=shutil.copyfile)
    Path("t.yaml").write_text(
        "dataset: {kind: files, test: photos, colour: true, resize: 256, crop: 224}\n"
        "corruptions: {clean: none}\n"
        f"methods: {{Net: {{kind: huggingface, name: {HUB_MODEL}, classes: '{listing}'}}}}\n"
    )
    with open_stages(Request("t.yaml", jobs=1, quiet=True)) as stages:
        stages.infer()
    results = collect(stages, [])
    test, (ours,) = results.data.test, results.runs("clean", "Net")

    network = transformers.AutoModelForImageClassification.from_pretrained(HUB_MODEL)
    pixels = (test.read() / 2 + 0.5 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.inference_mode():
        theirs = network(torch.tensor(pixels).float().permute(0, 3, 1, 2)).logits.softmax(1).max(1)
    wnids = pd.read_csv(listing)["wnid"]
    known = {name: label for label, name in enumerate(test.classes)}
    assert ours.labels.tolist() == [known.get(wnids[n], -1) for n in theirs.indices.tolist()]
    np.testing.assert_allclose(ours.confidence, theirs.values, atol=1e-4)
    assert np.mean(ours.labels == test.labels) > 0.7
