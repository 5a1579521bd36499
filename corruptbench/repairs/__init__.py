"""Repairs: a step between a row's damaged images and any column."""

REPAIRS = {
    "blind": "repairs.blind:BlindRepair",
    "median": "repairs.median:MedianRepair",
}
