"""scikit-learn estimators: validation, labels and warnings around the solver."""
