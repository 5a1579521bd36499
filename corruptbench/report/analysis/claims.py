"""The config's claims, held against accuracies."""

from collections.abc import Mapping

from corruptbench.config.schema import Config

Accuracies = Mapping[tuple[str, str], float]  # by row and column


def judge_claims(config: Config, accuracies: Accuracies) -> dict[str, bool]:
    """Whether each holds. A claim that names a cell which `accuracies` lack is left out."""
    return {
        claim: all(accuracies[pair.higher] > accuracies[pair.lower] for pair in pairs)
        for claim, pairs in config.claims.items()
        if all(pair.higher in accuracies and pair.lower in accuracies for pair in pairs)
    }
