"""What a model file keeps of its training samples, by which new ones are judged."""
