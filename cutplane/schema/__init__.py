"""A region's coordinates: features, the raw columns behind them, and frames."""
