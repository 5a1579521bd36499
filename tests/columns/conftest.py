import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier


class Linear:
    """A real, small classifier of the digits, as every runtime can hold it."""

    def __init__(self):
        digits = load_digits()
        is_test = np.arange(len(digits.target)) % 3 == 2
        fitted = RidgeClassifier().fit(digits.data[~is_test] / 16, digits.target[~is_test])
        self.weights = fitted.coef_.astype(np.float32)
        self.bias = fitted.intercept_.astype(np.float32)
        self.accuracy = 100 * fitted.score(digits.data[is_test] / 16, digits.target[is_test])

    def module(self):
        torch = pytest.importorskip("torch")
        layer = torch.nn.Linear(64, 10)
        layer.load_state_dict(
            {"weight": torch.tensor(self.weights), "bias": torch.tensor(self.bias)}
        )
        return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Dropout(0.9), layer)

    def save_onnx(self, path, order=range(10), shape=("n", 1, 8, 8), **options):
        onnx = pytest.importorskip("onnx")
        helper, order, single = onnx.helper, list(order), onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            [
                helper.make_node("Flatten", ["image"], ["flat"]),
                helper.make_node("Gemm", ["flat", "weights", "bias"], ["logits"], transB=1),
            ],
            "linear",
            [helper.make_tensor_value_info("image", single, shape)],
            [helper.make_tensor_value_info("logits", single, [shape[0], len(order)])],
            [
                onnx.numpy_helper.from_array(self.weights[order], "weights"),
                onnx.numpy_helper.from_array(self.bias[order], "bias"),
            ],
        )
        opsets = [helper.make_opsetid("", 17)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path, **options)


@pytest.fixture(scope="session")
def linear():
    return Linear()


@pytest.fixture
def table(cli):
    """Run a config with these columns, and give the result with its cells by row and column."""

    def table(methods, rest="dataset: digits\ncorruptions: {clean: none}", code=0):
        Path("t.yaml").write_text(f"{rest}\nmethods:\n" + "".join(f"  {m}\n" for m in methods))
        result = cli("run", "t.yaml", "--out", "out", "--jobs", 1, code=code)
        if code != 2:
            lines = csv.DictReader(Path("out/cells.csv").read_text().splitlines())
            result.cells = {(line["corruption"], line["method"]): line for line in lines}
            result.accuracy = {k: float(c["accuracy"] or "nan") for k, c in result.cells.items()}
        return result

    return table
