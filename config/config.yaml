# Acute lymphoblastic leukemia (Chiaretti et al. 2004): which genes mark the BCR/ABL fusion?
# The data's source and licence are in the NOTICE beside them.

data:
  expression: config/example/expression.tsv.gz
  samples: config/example/samples.tsv
  annotation: config/example/annotation.tsv   # gene symbols for the probes
  # Every BCR/ABL case is B-lineage, so lineage alone would predict it. Keep B-lineage only.
  subset: {BT: [B, B1, B2, B3, B4]}

outcome:
  type: binary              # binary | multiclass | continuous | survival
  column: mol.biol
  positive: BCR/ABL
  negative: NEG             # samples with any other value are left out, and counted

# Everything below is optional. Remove a `#` to use a line; a key may appear only once.

# Clinical columns that every model includes, without a penalty.
# covariates: [age, {column: sex, reference: F}]

# The patient column, if some patients have several samples. They stay on one side of every split.
# group: patient

# The column within whose values samples are compared, or none. One that is called batch, plate,
# study, dataset, platform or centre needs no setting.
# batch: scan_date

# Cohorts on which the frozen models are tested. No patient may also be in training.
# validation:
#   - {name: second_site, expression: data/second.tsv.gz, samples: data/second_samples.tsv}

# A cut-off that turns each score into a call. Or `specificity`, or `risk`.
# decision: {sensitivity: 0.9}

# Gene sets that name the factors and the score, such as the Hallmark sets of MSigDB.
# gene_sets: data/hallmark.gmt

# Published signatures, gene lists and scikit-learn estimators to be compared with.
# compare:
#   - {name: published, genes: {GBP5: 1, DUSP3: 1, KLF2: -1}}
#   - {name: forest, estimator: sklearn.ensemble.RandomForestClassifier}

# These are the defaults.
# methods: [farmselect, map, panel, lasso, scad, elastic_net]   # also: mcp, blend
# primary: panel                                                # the method that decides the finding
# factors: {number: ratio, max: 15, robust: false}              # number: ratio, or an integer
# farmselect: {penalty: scad}                                   # scad | lasso | mcp
# map: {prior: geometric, search: stepwise}                     # search: stepwise | ssvs
# panel: {size: 17, sum_to_zero: true}                          # the most genes to measure
# evidence: {fdr: 0.1}                                          # the share of false credible sets
# tuning: {folds: 10}
# evaluation: {splits: 100, test_size: 0.187, stratify: true, first: 17}
# seed: 1
