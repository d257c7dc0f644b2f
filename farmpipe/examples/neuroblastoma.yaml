# The protocol of Fan, Ke and Wang on the neuroblastoma cohort of Oberthuer et al. 2006.
# Download E-TABM-38.processed.1.zip and E-TABM-38.sdrf.txt from ArrayExpress (E-TABM-38) into data/.
#
# The public labels differ from the published ones. They give 64 patients with an event within three
# years, 140 without and 47 censored earlier, so the splits are 158/46 and not 200/46.
# This config has been tried with the real sample sheet, but not with the real matrix.

data:
  expression: data/E-TABM-38.processed.1.zip
  samples: data/E-TABM-38.sdrf.txt
  id: Hybridization Name
  # Each patient has two dye-swapped arrays, which must not be averaged without knowing their sign.
  subset: {Hybridization Name: {pattern: Hyb1$}}
  # quantity: NAME          # if the matrix has several, `farmpipe check` lists them

outcome:
  type: binary
  column: Factor Value [ClinicalInformation]
  positive: [relapse of disease, death from disease]
  negative: no event
  time: Factor Value [EventFreeSurvival]
  horizon: 1095             # three years, in days
  censoring_weights: false  # as published; true corrects the risk for early censoring

methods: [farmselect, map, lasso, scad, elastic_net]
evaluation: {splits: 100, test_size: 46, stratify: false, first: 17}
