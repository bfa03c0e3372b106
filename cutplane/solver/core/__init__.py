"""What every family shares: the loop, its working set, certificate and stopping rule, and the training rows."""
