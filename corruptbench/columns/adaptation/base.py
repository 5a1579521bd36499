"""The protocol: an adaptation takes a copy of the network, and then answers batch after batch."""

from collections.abc import Callable
from typing import Any, TypeAlias

# From (n, channels, height, width) pixels of 0 to 1, as a tensor, to (n, classes) logits.
Step: TypeAlias = Callable[[Any], Any]


class Adaptation:
    """A subclass is a frozen dataclass of settings. The fields that compare make its cache key."""

    def described(self) -> dict[str, Any]:
        """Its kind and settings, as a config would give them."""
        raise NotImplementedError

    def in_words(self) -> str:
        """For the note under a table: "Adapting by ..."."""
        raise NotImplementedError

    def start(self, module: Any) -> Step:
        """`module` is a `Step` too, in evaluation mode. It is a copy, which may be changed."""
        raise NotImplementedError
