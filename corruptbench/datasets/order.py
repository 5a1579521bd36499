"""Whether damaged images without labels are in the order of the test images.

Each is compared with its supposed original and with that image's neighbours in the test set. In the
right order the original is the best match more often than by chance, and all along the row.
"""

import numpy as np

from corruptbench.images import Array, Images, chunks, flatten, grey, thumbnails

_NEIGHBOURS = 8  # on either side
_THUMBNAIL_SIDE = 16
_MISSES_FOLLOWED = 500
_FALSE_ALARMS = 1e-4  # a row


def first_out_of_order(damaged: Images, clean: Images) -> int | None:
    """The index from which the pixels no longer bear out the pairing, if there is one."""
    theirs, ours, count = _features(damaged), _features(clean), len(clean)
    shifts = {shift % count for shift in range(-_NEIGHBOURS, _NEIGHBOURS + 1)} - {0}
    own, *others = (np.abs((theirs * np.roll(ours, s, 0)).sum(axis=1)) for s in (0, *shifts))
    lead = own - np.max(others, axis=0) if others else 0 * own
    telling = np.flatnonzero(np.abs(lead) > 1e-5)  # a blank image matches all alike
    hits, chance = np.flatnonzero(lead[telling] > 0), 1 / (len(shifts) + 1)
    expected = chance * len(telling)
    if len(hits) < min(len(telling), expected + 3 * np.sqrt(expected * (1 - chance))):
        return 0
    # The longest run of misses, against the rate of hits in the rest of the row.
    starts, ends = np.r_[0, hits + 1], np.r_[hits, len(telling)]
    start, length = starts[np.argmax(ends - starts)], max(ends - starts)
    miss_rate = 1 - (len(hits) + 0.5) / (len(telling) - length + 1)
    is_chance = not length or (len(hits) + 1) * miss_rate**length > _FALSE_ALARMS
    if not is_chance:
        return int(telling[start])
    # Images that have changed places among themselves match the originals of other misses.
    misses = telling[lead[telling] < 0]
    some, share = misses[:_MISSES_FOLLOWED], len(misses) / count
    swapped = some[np.isin([np.abs(ours @ theirs[index]).argmax() for index in some], misses)]
    least = max(1, share * len(some) + 3 * np.sqrt(share * len(some)), (1 + share) / 2 * len(some))
    return int(swapped[0]) if len(swapped) > least else None


def _features(images: Images) -> Array:
    """Thumbnails of unit length, without their own mean and without what all of them share."""
    parts = [
        flatten(grey(thumbnails(np.nan_to_num(images.take(indices).read()), _THUMBNAIL_SIDE)))
        for indices in chunks(images.pixels.shape)
    ]
    features = np.concatenate(parts)
    features -= features.mean(axis=1, keepdims=True)
    varies = np.ptp(features, axis=1, keepdims=True) > 0
    features = (features - features.mean(axis=0)) * varies
    return features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-6)
