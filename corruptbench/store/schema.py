"""The names under which a model file stores what methods learn. A released name never changes.

A record lists its stored names in the order of its named tuple's fields, so the code's own names
are free to change. `[record]` is a list, stored as the groups "0", "1"... A name that ends in "?"
came after format 1: it goes last, and where a file lacks it the field takes its default.
"""

from types import UnionType
from typing import Any, TypeAlias, Union, get_args, get_origin, get_type_hints

import h5py

from corruptbench.store import hdf5

Layout: TypeAlias = "dict[str, Layout] | list[Layout] | None"  # None: one array or number


def _record(names: str, **others: Layout) -> dict[str, Layout]:
    """`names` are all the members, in order; `others` lays out those that are not arrays."""
    return {name: others.get(name.removesuffix("?")) for name in names.split()}


_EIGENSPACE = _record("centre basis residue")
_LOCAL_PRIOR = _record(
    "space mixture labels", space=_EIGENSPACE, mixture=_record("log_weights means variances")
)
_COVARIANCE = _record("diagonal factor")
_GP_CLASS = _record(
    "images amplitude mean covariance variation", covariance=_COVARIANCE, variation=_COVARIANCE
)
_GP_POSTERIORS = _record(
    "length_scale basis classes", basis=_record("eigenvalues down across"), classes=[_GP_CLASS]
)
_SVM = _record("vectors coefficients intercepts counts labels gamma penalty temperature?")
_LDA_REGION = _record(
    "groups dimensions temperature", groups=[_record("centre projection gallery labels")]
)
_RECOGNISER = _record(
    "edges mean projection centres coefficients features?",
    features=_record("grid blur signed above_median"),
)
_NETWORK = _record(
    "convolutions weights bias",
    convolutions=[_record("kernel scale offset mean variance stride pool")],
)
_U_NET = _record(
    "design layers",
    design=_record("widths encoder_blocks decoder_blocks channels finds kinds rectifies_stem"),
    layers=[_record("kernel bias")],
)
_REPAIRER = _record("restorer finders", restorer=_U_NET, finders=[_U_NET])
_PROBE = _record("weights bias penalty backbone")

# By the name that `ImageClassifier.parts` gives each part, which is its group in the file.
PARTS: dict[str, Layout] = {
    "prior": _record(
        "spaces refinement_steps held_out_accuracy em_steps? em_converged?", spaces=[_LOCAL_PRIOR]
    ),
    "gp": _record("posteriors shrinkage", posteriors=_GP_POSTERIORS),
    "exemplars": _record("images sources warps cell_starts cell_labels law"),
    "recogniser": _RECOGNISER,
    "unsigned-recogniser": _RECOGNISER,
    "templates": _record("outlines"),
    "svm": _SVM,
    "median-svm": _record("machine trained_on_filtered", machine=_SVM),
    "pca": _EIGENSPACE,
    "kpca": _record("spaces", spaces=[_record("points axes mean_kernel gamma")]),
    "fisherfaces": _record("regions", regions=[_LDA_REGION]),
    "examples": _record("images labels"),
    "normals": _record("labels counts means variances unit smoothing"),
    "network": _record("network temperature best_epoch epochs", network=_NETWORK),
    "repairer": _REPAIRER,
    "probe": _PROBE,
    "photo": _record(
        "densities probe repairer",
        densities=_record("centre views exemplars starts floor"),
        probe=_PROBE,
        repairer=_REPAIRER,
    ),
}


def as_stored(value: Any, layout: Layout) -> Any:
    """A part as nested dictionaries and lists of arrays, under its stored names."""
    if layout is None:
        return value
    if isinstance(layout, list):
        return [as_stored(item, layout[0]) for item in value]
    return {
        name.removesuffix("?"): as_stored(item, member)
        for (name, member), item in zip(layout.items(), value, strict=True)
        if item is not None
    }


def from_stored(node: h5py.Group, layout: Layout, kind: Any) -> Any:
    """The part of the type `kind` that `node` holds."""
    if get_origin(kind) in (Union, UnionType):  # `X | None`, and the file has it
        kind = get_args(kind)[0]
    if layout is None:
        return hdf5.get(node, kind)
    if isinstance(layout, list):
        return [from_stored(node[str(i)], layout[0], get_args(kind)[0]) for i in range(len(node))]
    fields = {}
    for (name, member), (field, hint) in zip(
        layout.items(), get_type_hints(kind).items(), strict=True
    ):
        stored = name.removesuffix("?")
        if stored == name or stored in node:
            fields[field] = from_stored(node[stored], member, hint)
    return kind(**fields)
