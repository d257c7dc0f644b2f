"""What the page says of genes: the signature, their evidence, single tests and gene sets."""
