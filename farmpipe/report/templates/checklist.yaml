# The items of two reporting guidelines, in short.
#   TRIPOD+AI: Collins GS et al., BMJ 2024;385:e078378.
#   REMARK: Altman DG et al., PLoS Medicine 2012;9:e1001216.
# `in` names the tables and figures that answer an item (with * as a wildcard), or a section.
# `author` is what only the author can add. An item that the page does not answer is all the author's.
TRIPOD+AI:
  1: {topic: "A title with the kind of study, the population and the outcome"}
  2: {topic: "The abstract"}
  3a: {topic: "The clinical problem, and why a model is needed beside those that exist"}
  3b: {topic: "Whom the model is for, and who would use it when"}
  3c: {topic: "Known inequalities in health between groups"}
  4: {topic: "The aims: to develop a model, to test one, or both"}
  5a: {topic: "Where each cohort comes from", in: [input_files], author: "the design of each source and whom it represents"}
  5b: {topic: "When patients were enrolled, and when follow-up ended"}
  6a: {topic: "The setting and the centres"}
  6b: {topic: "Who was eligible", in: [flow], author: "the criteria of the original studies"}
  6c: {topic: "Treatments, and how the analysis dealt with them"}
  7: {topic: "How the data were prepared and checked", in: [Methods, Cohort], author: "the steps before the expression table"}
  8a: {topic: "The outcome and its horizon", in: [Methods], author: "how and when it was assessed"}
  8b: {topic: "Who judged a subjective outcome"}
  8c: {topic: "Whether the outcome was judged blind"}
  9a: {topic: "The candidate predictors, and any filter on them", in: [flow, Methods]}
  9b: {topic: "What each predictor is, and how it was measured", in: [Signature], author: "the assay, its timing and any blinding"}
  9c: {topic: "Who judged any subjective predictor"}
  10: {topic: "Why the study has this size"}
  11: {topic: "Missing values, and any exclusions", in: [Methods, flow, characteristics]}
  12a: {topic: "Which samples served for training and which for testing", in: [Methods]}
  12b: {topic: "How predictors were transformed and scaled", in: [Methods]}
  12c: {topic: "The model, its tuning and its internal validation", in: [Methods]}
  12d: {topic: "How differences between cohorts or centres were handled", in: [by_cohort, batches]}
  12e: {topic: "The measures of performance", in: [Methods]}
  12f: {topic: "How the model was updated after testing, if it was"}
  12g: {topic: "How the tested predictions were computed", in: [Methods, weights, listed_genes]}
  13: {topic: "Any remedy for unequal classes"}
  14: {topic: "What was done about fairness"}
  15: {topic: "What the model returns, and any cut-off", in: [Methods, calls]}
  16: {topic: "How the validation data differ from the training data", in: [characteristics_by_cohort, "validation_*_shifts"], author: "differences in setting and eligibility"}
  17: {topic: "Ethical approval and consent"}
  18a: {topic: "Funding"}
  18b: {topic: "Conflicts of interest"}
  18c: {topic: "The protocol"}
  18d: {topic: "Registration"}
  18e: {topic: "Access to the data", in: [Methods], author: "where the data and tables/scores.tsv are deposited"}
  18f: {topic: "Access to the code", in: [Methods], author: "where results/config.yaml and results/requirements.txt are deposited"}
  19: {topic: "The part that patients and the public had"}
  20a: {topic: "The flow of patients, their events and their follow-up", in: [Cohort, flow]}
  20b: {topic: "The patients' characteristics, in all and in each cohort", in: ["characteristics*"]}
  20c: {topic: "The validation patients beside the training patients", in: [characteristics_by_cohort]}
  21: {topic: "The numbers of patients and events in each analysis", in: [Methods, training_cohorts]}
  22: {topic: "The whole model, so that others can apply it", in: [weights, listed_genes], author: "where the model is deposited, and on what terms"}
  23a: {topic: "Performance with intervals, also in subgroups", in: [answer, performance, ranking, subgroups, roc, calibration]}
  23b: {topic: "How performance differs between cohorts", in: [cohorts, by_cohort, ratios]}
  24: {topic: "The results of any updating"}
  25: {topic: "What the results mean"}
  26: {topic: "Limitations"}
  27a: {topic: "What a user should do about poor or missing inputs", in: [weights], author: "the checks of the assay"}
  27b: {topic: "The skill that a user needs"}
  27c: {topic: "What should be studied next"}
REMARK:
  1: {topic: "The marker, the aims and the hypotheses stated beforehand"}
  2: {topic: "The patients, their source and their eligibility", in: ["characteristics*", flow], author: "their source and the criteria"}
  3: {topic: "The treatments, and how they were assigned"}
  4: {topic: "The specimens and their storage"}
  5: {topic: "The assay, its quality control and any blinding"}
  6: {topic: "How cases were chosen, over what period, and the median follow-up", in: [Cohort], author: "the design and the dates"}
  7: {topic: "The endpoints", in: [Methods], author: "the clinical definition"}
  8: {topic: "Every variable that was considered", in: [Methods, flow, ranking, subgroups]}
  9: {topic: "Why the study has this size"}
  10: {topic: "The statistical methods", in: [Methods]}
  11: {topic: "How the marker's values were used, and any cut-off", in: [Methods]}
  12: {topic: "The flow of patients, with their events", in: [Cohort, flow]}
  13: {topic: "The distribution of the usual prognostic variables and of the marker", in: ["characteristics*"], author: "that of the marker, from tables/scores.tsv"}
  14: {topic: "How the marker goes with the usual prognostic variables"}
  15: {topic: "The marker's effect on its own, with survival curves", in: [ratios, "*kaplan_meier*"]}
  16: {topic: "The effects of all variables in the final model", in: ["effects_*"]}
  17: {topic: "The marker's effect beside the usual prognostic variables", in: [ratios, "effects_*"]}
  18: {topic: "Checks of assumptions, and internal validation", in: [ratios, "effects_*", performance]}
  19: {topic: "What the results mean, and their limitations"}
  20: {topic: "What follows for research and for the clinic"}
