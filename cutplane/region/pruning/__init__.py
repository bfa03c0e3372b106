"""Shedding the facets that a polytope does not need."""
