"""The mathematics of the blind classifier. `inference.py` joins the steps.

Products are stacked, or in double precision, so that no result depends on the rest of its batch.
"""
