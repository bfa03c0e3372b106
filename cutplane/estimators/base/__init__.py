"""What the estimators share. Each public one has a file of its own in the package above."""
