"""How the corruptions' loops are compiled: with exact arithmetic, for the same pixels anywhere."""

import numba

compiled = numba.njit(cache=True, nogil=True, error_model="numpy")
