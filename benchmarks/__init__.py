"""Speed, memory and accuracy beside glmnet. See docs/performance.md."""
