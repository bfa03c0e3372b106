"""Learning a region from a simulator, by choosing where to call it."""
