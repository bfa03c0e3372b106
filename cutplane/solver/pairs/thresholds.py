"""The sizes at which a fit of the paper's model changes its method."""

UNCOMPILED_ROWS = 24  # up to here quadprog is about as quick, and the compiled code need not load
SHARD_ROWS = 48  # of the smaller class, in each shard of the first round
SHARD_FEATURES = 10  # beyond this a round costs more, and the shards grow with the cube of the features,
WIDE_SHARD_ROWS = 384  # up to this size
MOST_SHARDS = 512  # more would only add rounds
NEW_PAIRS = 8  # a facet leans on about one pair per feature, but more than this a round only slows its QP
DEAR_PRICING_ROWS = 20_000  # without a tree, searching so many inner rows costs more than solving. So a facet
DEAR_NEW_PAIRS = 20  # takes up to this many pairs at once,
DEAR_REPEATS = 3  # and each size of shard serves for this many rounds
THREADED_ENTRIES = 200_000  # pairs times features from which a second thread pays
PRODUCTS_A_SECOND = 1.8e9  # constraints times features, over a whole fit's time
TREE_ROWS_A_SECOND = 5e4  # the same for rows, where a tree searches them
