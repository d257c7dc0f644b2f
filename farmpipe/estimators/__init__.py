"""scikit-learn estimators: thin wrappers around the functions that the workflow's rules call."""
