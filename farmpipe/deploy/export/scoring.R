refuse <- function(...) stop(..., ".", call. = FALSE)
caution <- function(...) warning(..., ".", call. = FALSE)
listing <- function(names) {
  shown <- paste(names[seq_len(min(length(names), 5))], collapse = ", ")
  if (length(names) > 5) paste(shown, "and more") else shown
}
middle <- function(values) stats::median(values, na.rm = TRUE)
by_sample <- function(values, summary) {
  vapply(seq_len(ncol(values)), function(sample) as.numeric(summary(values[, sample])), 0)
}

# A file that was read in another locale has UTF-8 text without saying so.
as_text <- function(cells) {
  text <- as.character(cells)
  is_unmarked <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(is_unmarked)) Encoding(text)[is_unmarked] <- "UTF-8"
  text
}
as_word <- function(cells) tolower(trimws(as_text(cells)))

# Returns NA for a missing cell, and Inf for one that is no number.
as_numbers <- function(cells) {
  if (is.numeric(cells)) return(as.numeric(cells))
  words <- as_word(cells)
  numbers <- suppressWarnings(as.numeric(words))
  numbers[is.na(numbers) & !(is.na(words) | words %in% missing_words)] <- Inf
  if (model$scale == "ct") numbers[words %in% undetermined_words] <- -Inf
  numbers
}

# Where one row of a gene is above its sample's floor, a copy at the floor does not count.
without_empty_copies <- function(cells, ids) {
  floors <- by_sample(cells, function(x) {
    lowest <- min(x[is.finite(x)], Inf)
    is_floor <- abs(lowest) < floor_rounding || sum(x == lowest, na.rm = TRUE) >= fewest_at_floor
    if (is_floor) lowest else -Inf
  })
  is_detected <- !is.na(cells) & cells > floors[col(cells)]
  genes <- match(ids, unique(ids))
  has_signal <- rowsum(1 * is_detected, genes)[genes, , drop = FALSE] > 0
  cells[has_signal & !is_detected & !ids %in% model$averaged_genes] <- NA
  cells
}

# Returns the given numbers with a row for each of model$gene, and marks of what they lack.
read_genes <- function(expression, samples) {
  ids <- as_text(rownames(expression))
  by_symbol <- !model$gene %in% trimws(ids) & nzchar(model$symbol) & !model$gene %in% ids
  wanted <- ifelse(by_symbol, model$symbol, model$gene)
  ids <- ifelse(ids %in% wanted, ids, trimws(ids))
  columns <- lapply(seq_along(samples), function(sample) as_numbers(expression[, sample]))
  cells <- matrix(unlist(columns), length(ids), length(samples))
  wells <- model$scale == "ct" & !is.na(cells) & (cells == -Inf | cells == undetermined_code)
  cells[wells] <- NA
  is_wrong <- switch(model$scale, ct = abs(cells) > most_cycles, counts = cells < 0, FALSE)
  wrong <- which((is_wrong | is.infinite(cells)) & ids %in% wanted, arr.ind = TRUE)
  if (nrow(wrong)) {
    refuse(
      ids[wrong[1, 1]], " of sample ", samples[wrong[1, 2]], " is '",
      expression[wrong[1, 1], wrong[1, 2]], "', which is no number on the scale ", model$scale
    )
  }
  if (model$drops_empty_copies) cells <- without_empty_copies(cells, ids)
  rows <- match(wanted, unique(ids))
  summed <- function(values) {
    unname(rowsum(values, match(ids, unique(ids)), na.rm = TRUE))[rows, , drop = FALSE]
  }
  known <- summed(1 * !is.na(cells))
  given <- summed(cells) / if (model$scale == "counts") pmin(known, 1) else known
  list(
    given = given,
    absent = is.na(rows),
    shift = model$shift * by_symbol,
    undetermined = !is.na(rows) & summed(1 * wells) > 0 & known == 0,
    last = by_sample(cells, function(x) max(x[abs(x) <= most_cycles], last_cycle, na.rm = TRUE))
  )
}

# Returns each sample's size factor, with the numbers that `checks` judge it by.
normalisation <- function(genes) {
  has_profile <- sum(genes$absent & !is.na(model$typical_count)) <= model$most_absent
  typical <- if (has_profile) model$typical_count else model$panel_count
  rows <- which(!genes$absent & !is.na(typical))
  counts <- (genes$given * 2^genes$shift)[rows, , drop = FALSE]
  size_factor <- by_sample(counts, function(x) {
    if (!is.na(model$upper_quartile)) {
      return(stats::quantile(x[x > 0], 0.75, na.rm = TRUE) / model$upper_quartile)
    }
    ratio <- middle(x / typical[rows])
    if (isTRUE(ratio > 0)) ratio else sum(x, na.rm = TRUE) / sum(typical[rows][!is.na(x)])
  })
  list(
    size_factor = size_factor,
    normalisers = length(rows),
    counted = colSums(!is.na(counts)),
    reads = colSums(counts, na.rm = TRUE)
  )
}

run_checks <- function(given, undetermined, unmeasured, facts, samples) {
  slope <- function(x) {
    center <- model$center[!is.na(x)] - mean(model$center[!is.na(x)])
    if (sum(center^2) > 0) sum(center * x[!is.na(x)]) / sum(center^2) else 0
  }
  facts <- c(facts, list(
    measured = colSums(!is.na(given)),
    undetermined = colSums(undetermined),
    unmeasured_share = sum(model$share[unmeasured]),
    median = by_sample(given, middle),
    lowest = by_sample(given, function(x) min(x, Inf, na.rm = TRUE)),
    highest = by_sample(given, function(x) max(x, -Inf, na.rm = TRUE)),
    slope = by_sample(given, slope)
  ))
  for (check in checks) {
    failed <- which(rep_len(eval(check[[1]], facts) > 0, length(samples)))
    if (length(failed)) refuse(check[[2]], ": ", listing(samples[failed]))
  }
}

# Returns what the genes add to the scores, as samples by scores, and the shares that were filled.
gene_part <- function(expression, samples) {
  if (is.null(rownames(expression))) refuse("expression needs the genes as its row names")
  genes <- read_genes(expression, samples)
  facts <- if (model$scale == "counts") normalisation(genes) else list(size_factor = 1)
  scored <- seq_len(nrow(model$weights))
  given <- genes$given[scored, , drop = FALSE]
  undetermined <- genes$undetermined[scored, , drop = FALSE]
  x <- ifelse(undetermined, genes$last[col(given)], given)
  unmeasured <- if (model$fills_low) genes$absent[scored] else rowSums(!is.na(x)) == 0
  lost <- model$selected[unmeasured[model$selected]]
  if (length(lost)) refuse("There are no values for the selected genes ", listing(model$gene[lost]))
  run_checks(given, undetermined, unmeasured, facts, samples)

  values <- gene_value(x, genes$shift[scored], rep(facts$size_factor, each = nrow(x)))
  missing <- is.na(values)
  offset <- numeric(length(samples))
  if (model$offset_step > 0) {
    some <- seq(1, length(scored), by = model$offset_step)
    offset <- by_sample((values - model$center)[some, , drop = FALSE], middle)
    offset[is.na(offset)] <- 0
  }
  fill <- ifelse(unmeasured, model$center, model$fill)
  values[missing] <- outer(fill, offset, "+")[missing]
  values <- pmin(pmax(values, model$lower), model$upper)
  if (any(missing)) caution("Genes were filled in for ", listing(samples[colSums(missing) > 0]))
  if (any(undetermined)) {
    caution("Undetermined is the last cycle in ", listing(samples[colSums(undetermined) > 0]))
  }
  list(scores = crossprod(values, model$weights), filled_share = colSums(missing * model$share))
}

# R's readers change names such as "tumour size" and "01005", so those forms match too.
find_names <- function(wanted, names) {
  places <- match(wanted, as_text(names))
  ifelse(is.na(places), match(make.names(wanted), make.names(as_text(names))), places)
}

# Returns a column for each of `terms`, in the order of the samples.
read_covariates <- function(covariates, samples) {
  wanted <- vapply(terms, function(term) term$column, "")
  covariates <- as.data.frame(covariates, optional = TRUE)
  places <- find_names(wanted, names(covariates))
  if (anyNA(places)) refuse("The model needs the covariates ", listing(wanted[is.na(places)]))
  ids <- as.list(covariates)[-places]
  if (.row_names_info(covariates) > 0) ids <- c(list(rownames(covariates)), ids)
  if (!length(ids) && nrow(covariates) == length(samples)) return(as.list(covariates)[places])
  for (id in ids) {
    rows <- find_names(samples, id)
    if (!anyNA(rows) && !any(id[rows] %in% id[duplicated(id)])) {
      return(lapply(as.list(covariates)[places], function(cells) cells[rows]))
    }
  }
  refuse("covariates needs one row for each sample, with its name as row name or in a column")
}

# Returns what one covariate adds to the scores, with NA where it is missing.
term_part <- function(term, cells, samples) {
  refuse_any <- function(is_wrong, why) {
    first <- which(is_wrong)[1]
    if (is.na(first)) return()
    refuse(term$column, " of sample ", samples[first], ", '", cells[first], "', ", why)
  }
  if (length(term$levels)) {
    words <- as_word(cells)
    level <- match(words, as_word(term$levels))
    level[is.na(level)] <- match(words, term$keys)[is.na(level)]
    is_unknown <- is.na(level) & !(is.na(words) | words %in% missing_words)
    refuse_any(is_unknown, paste("is none of the levels", paste(term$levels, collapse = ", ")))
    return(term$weights[level, , drop = FALSE])
  }
  x <- as_numbers(cells)
  refuse_any(is.infinite(x), "is not a number")
  refuse_any(x <= term$bound, paste("must be above", term$bound))
  refuse_any(x != 0 & (abs(x) < term$limits[1] | abs(x) > term$limits[2]), other_unit)
  outer(term$value(x), term$weights[1, ])
}

as_columns <- function(values, names) {
  structure(lapply(seq_along(names), function(place) values[, place]), names = names)
}

function(expression, covariates = NULL) {
  if (is.data.frame(expression)) {
    expression <- as.data.frame(expression)
  } else {
    expression <- as.matrix(expression)
  }
  samples <- as_text(colnames(expression))
  if (!length(samples)) samples <- as.character(seq_len(ncol(expression)))
  count <- length(samples)
  if (!count) refuse("expression has no sample")
  scores <- matrix(model$intercepts, count, length(model$intercepts), byrow = TRUE)
  filled <- list()
  if (nrow(model$weights)) {
    genes <- gene_part(expression, samples)
    scores <- scores + genes$scores
    is_far <- colSums(t(scores) < model$score_limits[, 1] | t(scores) > model$score_limits[, 2]) > 0
    if (any(is_far)) refuse(out_of_range, ": ", listing(samples[is_far]))
    if (any(genes$filled_share > 0)) filled$filled_share <- genes$filled_share
  }
  columns <- if (length(terms)) read_covariates(covariates, samples)
  lacking <- character(count)
  for (place in seq_along(terms)) {
    term <- terms[[place]]
    part <- term_part(term, columns[[place]], samples)
    missing <- is.na(part[, 1])
    part[missing, ] <- rep(term$at_mean, each = sum(missing))
    scores <- scores + part
    if (any(missing)) {
      caution(term$column, " was filled with its training mean in ", listing(samples[missing]))
      lacking[missing] <- paste0(lacking, ifelse(nzchar(lacking), ", ", ""), term$column)[missing]
      filled$filled_covariates <- lacking
    }
  }
  table <- c(as_columns(scores, model$score_names), results(scores[, 1]))
  if (length(model$classes)) {
    shares <- logistic(scores) / rowSums(logistic(scores))
    likeliest <- model$classes[max.col(shares, ties.method = "first")]
    probabilities <- as_columns(shares, paste0("probability_", model$classes))
    table <- c(list(class = likeliest), probabilities, table)
  }
  table <- c(list(sample = samples), table, filled, list(model = model$name))
  structure(lapply(table, rep_len, count), class = "data.frame", row.names = seq_len(count))
}
