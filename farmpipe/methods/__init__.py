"""The methods that turn a training set into a model, and the procedure that runs them."""
