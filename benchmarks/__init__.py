"""Speed, memory and accuracy beside glmnet. README.md has the results."""
