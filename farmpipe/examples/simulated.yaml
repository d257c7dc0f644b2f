# SIMULATED data, in the shape of the published neuroblastoma cohort: 246 samples, 10,707 genes and
# 56 events, so that each split has 200 training and 46 test samples. The outcome depends on the
# first of four strong factors and on the five genes in data/simulated_true_genes.txt.

data:
  expression: data/simulated_expression.tsv
  samples: data/simulated_samples.tsv
  simulated: true           # says so in the report

outcome:
  type: binary              # binary | multiclass | continuous | survival
  column: simulated_event
