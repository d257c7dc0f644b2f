"""Fit penalised linear, logistic and Cox models along a path, with cross-validation."""
