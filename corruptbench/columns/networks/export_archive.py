"""Looking into a `torch.export` file first, since `torch.export.load` runs what it is given."""

import ast
import io
import json
import re
import zipfile
from pathlib import Path
from typing import Any

from corruptbench.columns.networks.base import Signature
from corruptbench.errors import InputError

# Compiled kernels, pickled objects and the pickled older layout are none of these.
_PLAIN_MEMBER = re.compile(
    r"[^/]+/(archive_\w+|byteorder|\.data/\w+|extra/.+|models/\w+\.json|data/sample_inputs/\w+\.pt"
    r"|data/(weights|constants)/(weight_\d+|tensor_\d+|\w+_config\.json))"
)
_OPERATOR = re.compile(
    r"torch\.ops\.(aten|prims)\.\w+\.\w+|torch\.sym_\w+|(_operator|math)\.[a-z]\w*"
    r"|torch\.ops\.higher_order\.(cond|wrap_with_autocast|wrap_with_set_grad_enabled)"
)
_SIZE_WORD = re.compile(
    r"[su]\d+|Symbol|Integer|Rational|Add|Mul|Pow|Max|Min|(Python)?Mod|(Floor|Ceil|Clean|IntTrue)Div"
    r"|(Floor|Ceil|Trunc)ToInt|(E|Une)quality|(Strict)?(Greater|Less)Than|And|Or|Not"
)
_UINT8 = 1  # in the archive's numbering of types


def export_signature(path: Path) -> Signature | None:
    """Read without PyTorch, which takes seconds to import. None if the file is no export."""
    try:
        with zipfile.ZipFile(path) as archive:
            name = next(name for name in archive.namelist() if name.endswith("/models/model.json"))
            module = json.loads(archive.read(name))["graph_module"]
        given = next(
            s["user_input"] for s in module["signature"]["input_specs"] if "user_input" in s
        )
        image = module["graph"]["tensor_values"][given["arg"]["as_tensor"]["name"]]
        return Signature(
            tuple(size.get("as_int") for size in image["sizes"]), image["dtype"] == _UINT8
        )
    except (zipfile.BadZipFile, StopIteration, LookupError, ValueError):
        return None


def refuse_code(path: Path, content: bytes) -> None:
    """Only plain tensors, PyTorch's own operators and arithmetic on sizes may be in it."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names = archive.namelist()
            if not any(name.endswith("/archive_format") for name in names):
                raise zipfile.BadZipFile
            for name in names:
                _check_member(name, archive)
    except zipfile.BadZipFile:
        raise InputError(
            f"{path}: not a whole file from `torch.export.save`. Load a checkpoint or TorchScript "
            "in a function, and name that as `model`"
        ) from None
    except (ValueError, SyntaxError) as error:
        raise InputError(
            f"{path}: loading it could run code ({error}). If you trust it, load it in a function, "
            "and name that as `model`"
        ) from None


def _check_member(name: str, archive: zipfile.ZipFile) -> None:
    import torch

    if not _PLAIN_MEMBER.fullmatch(name):
        raise ValueError(f"it holds {name}")
    if name.endswith(".json") and "/extra/" not in name:
        json.loads(archive.read(name), object_hook=_check_node)
    elif name.endswith(".pt") and (pickled := archive.read(name)):
        try:
            torch.load(io.BytesIO(pickled), weights_only=True, map_location="cpu")
        except Exception:
            raise ValueError(f"{name} holds more than tensors") from None


def _check_node(node: dict[str, Any]) -> dict[str, Any]:
    if node.get("use_pickle"):
        raise ValueError(f"{node.get('path_name')} is pickled")
    for key, value in node.items():
        if not isinstance(value, str):
            continue
        if key == "expr_str":
            _check_size(value)
        elif key in ("target", "as_operator") and not _OPERATOR.fullmatch(value):
            raise ValueError(f"it calls {value}")
        elif key.endswith("name") and not re.fullmatch(r"[\w.-]*", value):
            raise ValueError(f"it has the name {value!r:.40}")  # names are pasted into Python text
    return node


def _check_size(expression: str) -> None:
    """SymPy evaluates these as Python."""
    for node in ast.walk(ast.parse(expression, mode="eval")):
        if isinstance(node, ast.Name):
            plain = bool(_SIZE_WORD.fullmatch(node.id))
        elif isinstance(node, ast.Constant):
            plain = not isinstance(node.value, str) or bool(_SIZE_WORD.fullmatch(node.value))
        else:
            plain = not isinstance(node, ast.Attribute | ast.Lambda | ast.JoinedStr)
        if not plain:
            raise ValueError(f"a size is given as {expression:.60}")
