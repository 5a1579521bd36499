"""Repairs: a step between a row's damaged images and any column."""

REPAIRS = {
    "blind": "columns.repairs.blind:BlindRepair",
    "median": "columns.repairs.median:MedianRepair",
}
