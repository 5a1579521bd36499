"""The numbers that are set by hand, the same for all data.

`python -m benchmarks.robust_constants` chooses the model's, and shows what each is worth.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Training.
    warp_stretch: float = 0.08  # the deviation of each entry of a warp
    warp_turn: float = 0.15  # and of a rotation and a zoom on top, for the recognisers
    edge_blur: float = 0.8  # pixels
    edge_cell: float = 3.0  # pixels
    ridge: float = 0.03

    # Diagnosis.
    first_rate: float = 0.3  # of outliers, before anything is known
    sharpness: float = 4.0  # of the shortlist's weights
    noise_cost: float = 0.01  # nats a pixel, for assuming any noise
    change_cost: float = 0.035  # nats a pixel, for a shift or a change of tone
    tone_share: float = 0.2  # of the evidence, which a free tone gains even on a clean image
    field_ridge: float = 0.002
    shift_gain: float = 1.5  # in correlation × √pixels, for a shift to be tried
    mask_lasso: float = 0.5
    mask_reach: float = 0.125  # of the side

    # Repair.
    tangent_size: float = 0.05
    freedom: float = 4.0  # Student's degrees
    residual_reach: float = 0.8  # pixels

    # Recognition.
    vote: float = 0.45  # the shortlist's weight, against the repair's 1
    image_weight: float = 4.0  # the image's
    nearness_gain: float = 5.7
    change_loss: float = 1.9
    contest_margin: float = 0.125  # times the fourth root of the pixels
    likelihood_weight: float = 0.9
    edge_weight: float = 0.022  # times the fourth root of the pixels
    region: float = 5.0  # pixels

    # Budgets, which trade time for accuracy.
    shortlist: int = 32
    contest_exemplars: int = 24
    contestants: int = 20
    cells: int = 128  # opened by a search
    rescored: int = 128  # exemplars that get an exact score
    code: int = 64  # numbers for each exemplar
    centres: int = 1600
    dimensions: int = 160
    copies: int = 3  # warps of each image, for the recognisers
    field_order: int = 4  # half periods
    shifts: int = 2  # tried
    mask_steps: int = 3
    settled: float = 13.0
    most_steps: int = 6
