"""Repairs: a step between a row's damaged images and any column."""

PRETRAINED = "pretrained"  # also where a model file is asked for

REPAIRS = {
    PRETRAINED: "repairs.blind:PretrainedRepair",
    "blind": "repairs.blind:BlindRepair",
    "median": "repairs.median:MedianRepair",
}
