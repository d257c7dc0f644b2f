"""What is learned from training samples: their standardisation and factors, and the model."""
