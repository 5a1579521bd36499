"""A model file's classifier as a frozen column."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from corruptbench.columns.base import Answer, Chunk, ColumnKind, Model, Traits
from corruptbench.columns.fitted import FittedColumn
from corruptbench.columns.input import Input
from corruptbench.columns.networks.class_names import ClassNames
from corruptbench.errors import InputError
from corruptbench.images import Array, Domain
from corruptbench.io.downloads import Fetch


@dataclass(frozen=True)
class Saved:
    """A classifier from a model file, with its input and its repair."""

    path: Path
    classes: tuple[str, ...] | Path | None = None


@dataclass(frozen=True)
class SavedColumn(ColumnKind):
    method: ColumnKind  # here for its code, which enters the key with the file's digest
    digest: str
    stated: Saved = field(compare=False)
    fitted: FittedColumn = field(compare=False)
    from_files: Input = field(compare=False)
    traits: Traits = field(default=Traits(), compare=False)
    labels: tuple[int, ...] = ()  # the data set's label for each of the model's classes

    @property
    def settings(self) -> Saved:
        return self.stated

    def stated_input(self, data: Domain) -> Input:
        """The table's images stand for files, unless they are on the model's own scale."""
        own = self.fitted.domain
        first = (
            replace(self.from_files, levels=None) if data.scale == own.scale else self.from_files
        )
        taken = replace(self.fitted.input, first=first)
        return taken.at_any_size() if data.shape == own.shape else taken

    def prepare(self, domain: Domain, fetch: Fetch) -> Self:
        own = self.fitted.domain
        if cause := self.fitted.wrong_size(domain.shape):
            raise InputError("{}; give the column `resize: [{}, {}]`".format(cause, *own.shape))
        names = [f"{c:g}" if isinstance(c, float) else str(c) for c in own.classes.tolist()]
        try:
            matched = ClassNames.stated(self.stated.classes or names, domain)
        except InputError as error:
            known = f"the model's are {', '.join(names):.200}, which `classes` can rename"
            cause = str(error) if self.stated.classes else str(error).replace("`classes`", "it")
            raise InputError(f"{cause}; {known}") from None
        return replace(self, labels=tuple(matched.labels(len(own.classes), domain).tolist()))

    def open(self, domain: Domain, parts: dict[str, Any]) -> Model:
        model = self.method.open(self.fitted.domain, self.fitted.parts)
        return _Relabelled(model, np.array(self.labels))


@dataclass(frozen=True)
class _Relabelled(Model):
    model: Model
    labels: Array

    def label(self, chunk: Chunk) -> Answer:
        return self.model.label(Chunk.of(chunk.images))  # a saved model knows no groups

    def complete(self, chunk: Chunk, answer: Answer) -> Answer:
        answer = self.model.complete(Chunk.of(chunk.images), answer)
        return answer._replace(labels=self.labels[answer.labels])
