"""Convex regions as values: membership, geometry and pruning."""
