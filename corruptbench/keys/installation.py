"""This copy of the package and its libraries, and whether a worker runs the same."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
NUMERIC = ("numpy", "scipy", "sklearn", "numba")

# Each library that can change a pixel or an answer, with the distributions that may hold it.
LIBRARIES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
    "numba": "numba",
    "cv2": "opencv-python opencv-python-headless opencv-contrib-python "
    "opencv-contrib-python-headless",
    "PIL": "pillow",
    "h5py": "h5py",
    "imagecodecs": "imagecodecs",
    "tifffile": "tifffile imagecodecs",
    "pandas": "pandas",
    "onnx": "onnx",
    "onnxruntime": "onnxruntime onnxruntime-gpu",
    "safetensors": "safetensors",
    "torch": "torch",
    "transformers": "transformers torch torchvision pillow",
}
# A cluster's workers are sent decoded pixels, so they may have other readers than the driver.
_ON_WORKERS = (*NUMERIC, "cv2", "PIL", "onnxruntime", "torch", "transformers")


@cache
def versions(*libraries: str) -> dict[str, str]:
    """By distribution, leaving out those that are not installed. Nothing is imported."""
    found = {}
    for name in (name for library in libraries for name in LIBRARIES[library].split()):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


@cache
def source_of(file: Path) -> bytes:
    """As this process first saw it, so that the keys and the workers' check agree."""
    return file.read_bytes()


@cache
def package_digest() -> str:
    return hashlib.sha256(b"".join(map(source_of, sorted(PACKAGE.rglob("*.py"))))).hexdigest()


@cache
def installation() -> dict[str, str]:
    """What the driver tells its workers: each file's digest, and each library's release."""
    return dict([*map(_file, PACKAGE.rglob("*.py")), *map(_library, _ON_WORKERS)])


def loaded() -> dict[str, str]:
    """The part of `installation` that this process has imported."""
    ours = [m for name, m in list(sys.modules.items()) if name.partition(".")[0] == PACKAGE.name]
    files = [Path(module.__file__) for module in ours if module.__file__]
    return dict([*map(_file, files), *map(_library, sys.modules.keys() & _ON_WORKERS)])


def difference_from(driver: dict[str, str]) -> str | None:
    """A result is cached under the driver's code, so it must have come from the same."""
    for name, here in loaded().items():
        if name in LIBRARIES and driver[name] not in (here, ""):
            return f"the worker has {name} {here}, the driver {driver[name]}"
        if name not in LIBRARIES and driver.get(name) != here:
            return (
                f"{name} has changed since this program started, or the worker has another "
                "corruptbench; start both again from the same code"
            )
    return None


@cache
def _file(path: Path) -> tuple[str, str]:
    return path.relative_to(PACKAGE).as_posix(), hashlib.sha256(source_of(path)).hexdigest()


def _library(name: str) -> tuple[str, str]:
    """A GPU's build of a release, such as 2.9+cu128, is as good as any other."""
    return name, next(iter(versions(name).values()), "").partition("+")[0]
