"""Tables and figures of held-out scores, for the training cohorts and for validation alike."""
