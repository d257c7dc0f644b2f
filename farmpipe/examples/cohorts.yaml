# SIMULATED data: three cohorts of one disease, from three platforms. The genes have real names, but
# every value is made up. The outcome depends on a factor and on data/simulated_true_genes.txt.

data:
  - name: array             # probes, matched to genes by their annotation
    expression: data/simulated_array.tsv
    samples: data/simulated_array_samples.tsv
    annotation: data/simulated_array_annotation.tsv
    simulated: true         # says so in the report
  - name: rnaseq            # read counts by Ensembl id, and an outcome coded in its own way
    expression: data/simulated_rnaseq.tsv
    samples: data/simulated_rnaseq_samples.tsv
    scale: counts
    outcome: {column: diagnosis, positive: disease}
    simulated: true
  - name: symbols           # log values by gene symbol
    expression: data/simulated_symbols.tsv
    samples: data/simulated_symbols_samples.tsv
    simulated: true

outcome:                    # the default of every cohort
  type: binary              # binary | multiclass | continuous | survival
  column: status
  positive: case
