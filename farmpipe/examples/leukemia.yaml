# Acute lymphoblastic leukemia (Chiaretti et al. 2004): which genes mark the BCR/ABL fusion?
# The data's source and licence are in the NOTICE beside them.

data:
  expression: data/expression.tsv.gz
  samples: data/samples.tsv
  annotation: data/annotation.tsv   # gene symbols for the probes
  # Every BCR/ABL case is B-lineage, so lineage alone would predict it. Keep B-lineage only.
  subset: {BT: [B, B1, B2, B3, B4]}

outcome:
  type: binary              # binary | multiclass | continuous | survival
  column: mol.biol
  positive: BCR/ABL
  negative: NEG             # samples with any other value are left out, and counted
