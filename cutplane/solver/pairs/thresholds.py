"""The sizes at which a fit of the paper's model changes its method."""

UNCOMPILED_ROWS = 24  # up to here quadprog is about as quick, and the compiled code need not load
SHARD_ROWS = 48  # of the smaller class, in each shard of the first round
SHARD_FEATURES = 10  # beyond this a round costs more, and the shards grow with the cube of the features,
WIDE_SHARD_ROWS = 384  # up to this size
MOST_SHARDS = 512  # more would only add rounds
THREADED_ENTRIES = 200_000  # pairs times features from which a second thread pays
