"""MAP selection: the set of genes with the highest posterior probability."""
