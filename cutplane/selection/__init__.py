"""Which rows a fit learns from and which it is tested on, and the search that compares settings on those."""
