"""Noticing, from its answers, that a frozen column has the classes in another order."""

import math
from typing import NamedTuple

import numpy as np

from corruptbench.columns.base import NO_CLASS
from corruptbench.images import Array

_LARGE_GAIN = 0.1  # of accuracy
# How often guesses may pass for an order. Text order is ImageFolder's, so it needs less proof.
_LEVEL_FOR_TEXT_ORDER, _LEVEL_FOR_ANY_ORDER = 0.05, 0.001


class BetterOrder(NamedTuple):
    meanings: Array  # for each answer, the class that it seems to stand for
    is_text_order: bool
    is_complete: bool  # or else it guesses at the classes that had no image
    evidence: str


def better_order(truth: Array, answers: Array, classes: Array) -> BetterOrder | None:
    """The order that plainly fits the answers better than the given one, if there is one."""
    count, total = len(classes), len(truth)
    truth, answers = truth[answers != NO_CLASS], answers[answers != NO_CLASS]
    if not len(truth):
        return None
    given = np.sum(answers == truth) / total

    def accuracy(meanings: Array) -> float:
        return float(np.sum(meanings[answers] == truth) / total)

    def luck(meanings: Array, choices: int) -> float:
        """The log of the chance that guesses among `choices` fit the moved classes as well."""
        moved = (meanings != np.arange(count))[truth]
        mended, kept = (np.sum((a == truth)[moved]) for a in (meanings[answers], answers))
        return log_binomial_tail(mended, moved.sum(), 1 / choices) if mended > 3 * kept else 0.0

    def found(meanings: Array, is_text_order: bool, is_complete: bool) -> BetterOrder:
        figures = f"{100 * given:.1f}, and would score {100 * accuracy(meanings):.1f}"
        evidence = f"on {total:,} images it scores {figures}"
        return BetterOrder(meanings, is_text_order, is_complete, evidence)

    pairs = np.bincount(answers * count + truth, minlength=count**2).reshape(count, count)
    ceiling = pairs.max(axis=1).sum() / total  # no order can beat it
    ranks, text_order = np.arange(count), np.argsort(classes, kind="stable")
    folded_order = np.argsort(np.char.lower(classes), kind="stable")
    for usual in text_order, folded_order, np.roll(ranks, 1), np.roll(ranks, -1), ranks[::-1]:
        fits = accuracy(usual) >= max(min(0.5, 0.8 * ceiling), 1.5 / count, ceiling - 0.15)
        level = _LEVEL_FOR_TEXT_ORDER if usual is text_order else _LEVEL_FOR_ANY_ORDER
        if fits and luck(usual, count) < math.log(level):
            return found(usual, usual is text_order, True)
    # An untrained network's answers fit some order too, but never most of the images.
    enough = min(0.5 + 0.5 / count + 1 / math.sqrt(total), 0.9)
    if ceiling < enough or ceiling == given:
        return None
    from scipy.optimize import linear_sum_assignment  # slow to import

    _, best = linear_sum_assignment(pairs + np.eye(count) / (2 * count), maximize=True)
    moved, gain = int(np.sum(best != np.arange(count))), accuracy(best) - given
    # A class may be mistaken for a lookalike that has no image here to speak for it.
    is_complete = len(np.unique(truth)) == count
    if gain <= (0 if is_complete else given) or accuracy(best) < enough:
        return None
    # Any of these orders might have been the lucky one: count! / (count - moved)! / 2 bounds them.
    orders = math.lgamma(count + 1) - math.lgamma(count - moved + 1) - math.log(2)
    # Two lookalikes among many classes are confused far more often than guesses would be.
    chance = orders + luck(best, count if gain >= _LARGE_GAIN else moved)
    return found(best, False, is_complete) if chance < math.log(_LEVEL_FOR_ANY_ORDER) else None


def log_binomial_tail(least: int, trials: int, chance: float) -> float:
    """log P(X >= least), for X ~ Binomial(trials, chance)."""
    log_factorial = np.cumsum(np.log(np.maximum(np.arange(trials + 1), 1)))
    hits = np.arange(least, trials + 1)
    ways = log_factorial[trials] - log_factorial[hits] - log_factorial[trials - hits]
    terms = ways + hits * math.log(chance) + (trials - hits) * math.log1p(-chance)
    return float(np.logaddexp.reduce(terms))
