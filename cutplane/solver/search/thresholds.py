"""The sizes at which a search changes its method. The tree's limit on features is compiled into ``kernels``."""

TREE_POINTS = 1024  # below this a tree is not worth building
LOOP_SHARD_POINTS = 600  # up to here one compiled loop over all shards beats arranging each for a search
LOOP_FEATURES = 25  # provided that there are no more features than this
