"""Where held-out scores come from: random splits, left-out cohorts or a validation cohort."""
