"""Convex regions as values: membership, geometry and pruning."""

import sys

from cutplane.schema import columns, features

# Pickled regions may name these modules here.
sys.modules[f"{__name__}.columns"] = columns
sys.modules[f"{__name__}.features"] = features
