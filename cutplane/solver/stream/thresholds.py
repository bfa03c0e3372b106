"""The sizes at which a fit goes through cells, and how many it takes."""

CELL_ROWS = 200_000  # distinct rows in memory beyond which cells are faster than a working set of rows
CELL_FEATURES = 64  # provided that there are no more features than this
LOADED_ROWS = 500_000  # lazy input of up to this many rows is loaded
LOADED_CODED_ENTRIES = 5 * 10**7  # and of so many rows times columns, if it has more features than cells suit
SAMPLE_ROWS = 200_000
SAMPLE_ENTRIES = 2 * 10**7  # of rows times features, for a wide sample
FIRST_CELLS = 16_000  # that a first partition has room for; a quarter or so are filled
MOST_CELLS = 100_000  # a partition is made no finer from here on,
MOST_CELL_ENTRIES = 10**7  # or from so many cells times features
PRODUCTS_A_SECOND = 1.5e8  # rows times groups times columns, over a whole fit's time
