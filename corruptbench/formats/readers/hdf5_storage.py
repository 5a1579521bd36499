"""Finding an HDF5 file's arrays, and making sure that their values exist.

Where values are missing (a virtual array's source, part of an external file, a chunk that was
never written) the library gives zeros without a word. So the storage is checked before a read.
"""

import logging
import math
import os
from collections.abc import Iterator
from pathlib import Path

import h5py
from h5py import h5d, h5p, h5s, h5z

from corruptbench.errors import InputError

_DEEPEST = 16  # of groups within groups, or of virtual arrays within virtual arrays

log = logging.getLogger(__name__)


def array_names(group: h5py.Group, above: tuple[h5py.Group, ...] = ()) -> Iterator[str]:
    """Links count, even broken ones, so that asking for one gives the cause."""
    for name in (name for name in group if isinstance(name, str)):  # or else it is not UTF-8
        member = _follow(group, name)
        if not isinstance(member, h5py.Group) or "MATLAB_sparse" in member.attrs:
            yield name
        elif name[0] != "#" and member not in (*above, group) and len(above) < _DEEPEST:
            yield from (f"{name}/{inner}" for inner in array_names(member, (*above, group)))


def member_of(file: h5py.File, name: str, place: str) -> h5py.Dataset | h5py.Group:
    if (member := _follow(file, name)) is not None:
        return member
    link = file.get(name, getlink=True)
    if link is None:
        raise InputError(f"{place} needs {name!r} in {file.filename}, which has no such array")
    where = f" in {link.filename}" if isinstance(link, h5py.ExternalLink) else ""
    raise InputError(f"{place} is a link to {getattr(link, 'path', name)}{where}, which is missing")


def _follow(group: h5py.Group, name: str) -> h5py.HLObject | None:
    try:
        return group[name]
    except (KeyError, RuntimeError):  # the second is for links in a circle
        return None


def open_array(file: h5py.File, name: str, place: str) -> h5py.Dataset:
    """The library looks for external storage in the working folder; beside the file comes first."""
    stored = member_of(file, name, place)
    if not isinstance(stored, h5py.Dataset):
        raise InputError(f"{place} is not a plain array")
    folder = Path(stored.file.filename).parent
    if not stored.external or not all((folder / part).is_file() for part, _, _ in stored.external):
        return stored
    stored.id.close()  # an array keeps the prefix that it was first opened with
    access = h5p.create(h5p.DATASET_ACCESS)
    access.set_efile_prefix(os.fsencode(folder.absolute()))
    return h5py.Dataset(h5d.open(file.id, name.encode(), access))


def check_stored(stored: h5py.Dataset, place: str, depth: int = 0) -> None:
    if stored.shape is None:
        raise InputError(f"{place} is empty")
    if stored.is_virtual:
        _check_sources(stored, place, depth)
    elif stored.external:
        _check_external(stored, place)
    elif stored.size:
        _check_written(stored, place)
        _check_filters(stored, place)


def _check_written(stored: h5py.Dataset, place: str) -> None:
    if stored.chunks is None:
        written, pieces = int(stored.id.get_storage_size() > 0), 1
    else:
        written = stored.id.get_num_chunks()
        pieces = math.prod(
            -(-n // step) for n, step in zip(stored.shape, stored.chunks, strict=True)
        )
    if not written:
        raise InputError(f"{place} was created, but its values were never written")
    if written < pieces:
        cause = f"{place}: {pieces - written:,} of its {pieces:,} chunks were never written"
        fill = stored.id.get_create_plist().fill_value_defined()
        if fill != h5d.FILL_VALUE_USER_DEFINED or stored.dtype.kind not in "buif":
            raise InputError(f"{cause}; write them, or create the array with a `fillvalue`")
        log.warning("%s, and are read as its fill value, %s", cause, stored.fillvalue)


def _check_filters(stored: h5py.Dataset, place: str) -> None:
    settings = stored.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5z.filter_avail(code):
            try:
                stored[(0,) * stored.ndim]  # a writer that lacked it too has left it out
            except OSError:
                raise InputError(
                    f"{place} is compressed with the filter {name.decode(errors='replace')[:20]!r} "
                    f"({code}), which h5py lacks. Save it with gzip, or point HDF5_PLUGIN_PATH at "
                    "a folder with that plug-in, such as the package hdf5plugin's"
                ) from None


def _check_external(stored: h5py.Dataset, place: str) -> None:
    folder, left = Path(os.fsdecode(stored.id.get_access_plist().get_efile_prefix())), stored.nbytes
    for name, offset, size in stored.external:
        if not (needed := min(size, left)):
            break
        if not (folder / name).is_file():
            raise InputError(f"{place} keeps its values in {name}, which is missing")
        if (folder / name).stat().st_size < offset + needed:
            raise InputError(f"{place} keeps its values in {name}, which is cut off")
        left -= needed


def _check_sources(stored: h5py.Dataset, place: str, depth: int) -> None:
    if depth == _DEEPEST:
        raise InputError(f"{place} is a virtual array whose sources lead in a circle")
    covered = stored.id.get_space()
    covered.select_none()
    for target, file_name, name, taken in stored.virtual_sources():
        if any(map(_is_unlimited, (target, taken))):
            raise InputError(f"{place} is a virtual array that can still grow; save a plain copy")
        with h5py.File(_source_file(stored, file_name, place), "r") as file:
            source = open_array(file, name.replace("%%", "%"), place)
            check_stored(source, f"{place}, whose source {name!r} in {file_name}", depth + 1)
            if not _holds(source, taken, target.get_select_npoints()):
                raise InputError(f"{place} takes more from {file_name} than {name!r} there holds")
        if target.get_select_type() == h5s.SEL_ALL:
            target.select_hyperslab((0,) * stored.ndim, stored.shape)
        covered = covered.combine_select(target) if covered.get_select_npoints() else target
    if gap := stored.size - covered.get_select_npoints():
        raise InputError(f"{place} is a virtual array, and {gap:,} of its values have no source")


def _is_unlimited(selection: h5s.SpaceID) -> bool:
    if selection.get_select_type() != h5s.SEL_HYPERSLABS or not selection.is_regular_hyperslab():
        return False
    return any(h5s.UNLIMITED in sizes for sizes in selection.get_regular_hyperslab())


def _holds(source: h5py.Dataset, taken: h5s.SpaceID, count: int) -> bool:
    if taken.get_select_type() == h5s.SEL_ALL:
        return bool(source.size == count)
    _, last = taken.get_select_bounds()
    return len(last) == source.ndim and all(i < n for i, n in zip(last, source.shape, strict=True))


def _source_file(stored: h5py.Dataset, name: str, place: str) -> Path:
    """In the library's order: an absolute path, then beside the file, then the working folder."""
    own, given = Path(stored.file.filename), Path(name.replace("%%", "%"))
    if name == ".":
        return own
    relative = Path(given.name) if given.is_absolute() else given
    prefixes = filter(None, os.environ.get("HDF5_VDS_PREFIX", "").split(os.pathsep))
    folders = [*map(Path, prefixes), own.parent, Path(), own.resolve().parent]
    for path in [given] * given.is_absolute() + [folder / relative for folder in folders]:
        if path.is_file():
            return path
    raise InputError(f"{place} is a virtual array, and its source {name} is missing")
