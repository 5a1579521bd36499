"""The table's columns: one protocol over our methods, networks, plug-ins and predictions."""

# The kinds that are not estimators; those are in `methods.METHODS`.
COLUMNS: dict[str, str] = {}
