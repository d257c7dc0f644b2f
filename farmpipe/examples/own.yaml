# `farmpipe check` shows how these files are understood. Relative paths start at the study's folder.

data:
  expression: $expression
  samples: $samples
  $scale  # log | linear (intensities, TPM) | counts (RNA-seq reads) | ct (qPCR)
  # subset: {tissue: [tumor], title: {pattern: "^BC"}}   # keep samples by value or by pattern
  # genes: data/genes.txt                                # keep only these genes
  # annotation: data/probes.tsv                          # symbols for probe ids
# To train on several cohorts, make `data` a list of such entries, each with a `name`.

# Columns that could be the outcome:
$candidates
outcome:
  type: binary              # binary | multiclass | continuous | survival
  column:                   # required: the class, the value or the event status
  # positive: VALUE         # a value or a list; optional for 0/1 and true/false
  # negative: VALUE         # samples with any other value are left out, and counted
  # time: COLUMN            # follow-up, for survival; with a horizon, also for binary
  # horizon: 3              # in the unit of the time column
  # unit: years             # days | weeks | months | years
