"""What the user asked for on the command line. Light to import."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    config: str  # as it was named; empty for a call from Python, which has no command
    overrides: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    corruptions: tuple[str, ...] = ()
    out: Path | None = None
    jobs: int | None = None
    scheduler: str | None = None
    quiet: bool = False
    overwrite: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether this is the config's own table, neither filtered nor changed."""
        return not (self.overrides or self.methods or self.corruptions)

    @property
    def arguments(self) -> list[str]:
        """The words that choose the same cells again."""
        flags = {
            "--set": self.overrides,
            "--method": self.methods,
            "--corruption": self.corruptions,
        }
        words = [word for flag, values in flags.items() for v in values for word in (flag, v)]
        return [self.config, *words] if self.config else []

    def folder(self, name: str) -> Path | None:
        """Where to write. Part of a table must not overwrite the whole one unasked."""
        return self.out or (Path("results", name) if self.is_whole else None)
