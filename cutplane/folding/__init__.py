"""A fitted pipeline as one region of its raw input."""
