"""A public kind that comes at five severities."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from annotated_types import Ge, Le

from corruptbench.corruptions.hendrycks import frost
from corruptbench.corruptions.public import PublicKind
from corruptbench.io.downloads import Fetch, RemoteFile


@dataclass(frozen=True)
class Graded(PublicKind):
    severity: Annotated[int, Ge(1), Le(5)] = 3

    frost_scale: ClassVar[float]  # of the frost's pictures
    fetched: ClassVar[tuple[Any, ...]] = ()  # further arguments, from `prepare`

    @property
    def level(self) -> int:
        return self.severity

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self.table[self.severity - 1] + self.fetched

    @property
    def remote_files(self) -> tuple[RemoteFile, ...]:
        return frost.FILES if type(self).operation is frost.frost else ()

    def prepare(self, fetch: Fetch) -> Self:
        pictures = [frost.read(fetch(file), self.frost_scale) for file in self.remote_files]
        return self.carrying(fetched=(pictures,)) if pictures else self
