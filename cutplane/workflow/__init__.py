"""From a table to a model: hold out, tune, fit, calibrate, test and report, for rows in chunks."""
