"""Keeping the user's folders and data files out of a report, which is made to be shared."""

import re

from corruptbench.formats.names import is_image_name

_DATA_SUFFIXES = (".zip", ".csv", ".tsv", ".npy", ".npz", ".h5", ".hdf5", ".mat", ".gz", ".bz2")


def without_folders(text: str) -> str:
    """Each absolute path within `text`, cut to its last name."""
    return re.sub(r"""(?<![^\s=:,'"(\[{])(?:/(?!/)|[A-Za-z]:\\)(?:[^\s/\\,]+[/\\])+""", "", text)


def without_data_files(message: str) -> str:
    """An error's message, less the names of data files. A name may hold any text but ": "."""

    def clause(text: str) -> str:
        suffixes = re.finditer(r"""(\.\w+)['"]?""", text)
        ends = [m.end() for m in suffixes if is_image_name(m[1]) or m[1].lower() in _DATA_SUFFIXES]
        return f"a data file{text[ends[-1] :]}" if ends else without_folders(text)

    return ": ".join(map(clause, message.split(": ")))
