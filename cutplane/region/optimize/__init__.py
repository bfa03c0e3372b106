"""The best point of a region: for a cost, for a simulator's check, or as advice to a point outside."""
