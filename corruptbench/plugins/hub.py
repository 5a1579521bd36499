"""A model's files from the Hugging Face hub or a local folder."""

from functools import partialmethod
from pathlib import Path

from corruptbench.errors import InputError
from corruptbench.plugins.extras import require_extra

# In order of preference. transformers reads the second with `weights_only`.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
_SETTINGS = ("config.json", "*processor_config.json", "*.index.json")


def model_files(name: str, revision: str | None = None) -> list[Path]:
    """Its weights and settings, all in one folder."""
    require_extra("huggingface", "transformers", "torch")
    for weights in _WEIGHTS:
        folder = Path(name) if Path(name).is_dir() else _download(name, revision, weights)
        if any(folder.glob(weights)) and (folder / "config.json").is_file():
            return sorted(path for names in (weights, *_SETTINGS) for path in folder.glob(names))
    raise InputError(f"{name} has no config.json with {' or '.join(_WEIGHTS)} beside it")


def _download(name: str, revision: str | None, weights: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    # Files that are there already get no bar.
    bar = type("Bar", (tqdm,), {"__init__": partialmethod(tqdm.__init__, delay=2)})
    try:
        names = [weights, *_SETTINGS]
        return Path(
            snapshot_download(name, revision=revision, allow_patterns=names, tqdm_class=bar)
        )
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{name} is no folder, and the hub gives none: {cause}") from None
