"""scikit-learn estimators: thin covers over the functions that the workflow's rules call."""
