# Writes the files beside it, from made-up values: Rscript make.R
# Made with R 4.2, Biobase 2.58, SummarizedExperiment 1.28 and edgeR 3.40.
suppressMessages({
  library(Biobase)
  library(SummarizedExperiment)
  library(edgeR)
})

genes <- c("TP53", "HLA-A", "MYCN", "ESR1", "GATA3", "KRT5")
samples <- paste0("S", 1:12)
x <- outer(1:6, 1:12, function(i, j) round(6 + sin(i * j), 2))
dimnames(x) <- list(genes, samples)
counts <- matrix(as.integer(round(x * 100)), 6, dimnames = dimnames(x))
counts[2, 3] <- NA

pheno <- data.frame(
  y = factor(rep(c("well", "ill"), 6), levels = c("well", "ill")),
  age = c(NA, 41:51),
  treated = rep(c(TRUE, FALSE), each = 6),
  site = rep(c("K\u00f6ln", iconv("Z\u00fcrich", "UTF-8", "latin1"), NA), 4),
  seen = as.Date("2019-03-24") + 0:11,
  row.names = samples
)
pheno$survival <- survival::Surv(1:12, rep(0:1, 6))
entrez <- c(7157, 3105, 4613, 2099, 2625, 3852)

saveRDS(x, "matrix.rds")
saveRDS(t(x), "turned_version_2.rds", version = 2, compress = "xz")
saveRDS(apply(x, 1:2, as.character), "text_matrix.rds", compress = FALSE)
saveRDS(Matrix::Matrix(x, sparse = TRUE), "sparse.rds")
saveRDS(as.data.frame(x), "frame.rds")
saveRDS(tibble::as_tibble(x, rownames = "gene"), "tibble.rds")
saveRDS(data.table::data.table(gene = genes, entrez = entrez, x), "data_table.rds")
saveRDS(pheno, "pheno.rds")
saveRDS(data.frame(id = samples, pheno[1:4], t(x), check.names = FALSE), "one_table.rds")
saveRDS(unname(x), "no_names.rds")
saveRDS(1:10, "vector.rds")

eset <- ExpressionSet(x, AnnotatedDataFrame(pheno[1:5]))
fData(eset)$`Gene Symbol` <- paste0("SYM", 1:6)
saveRDS(eset, "expression_set.rds")
saveRDS(list(GSE1_series_matrix.txt.gz = eset), "geoquery.rds")

experiment <- SummarizedExperiment(list(counts = counts, logs = x), colData = pheno[1:5])
rowData(experiment)$gene_name <- paste0("SYM", 1:6)
saveRDS(experiment, "experiment.rds")
ranges <- setNames(GRanges("chr1", IRanges(1:6, width = 9), symbol = paste0("SYM", 1:6)), genes)
saveRDS(SummarizedExperiment(unname(x), rowRanges = ranges, colData = pheno[1:5]), "ranged.rds")
saveRDS(DGEList(round(x * 100), samples = pheno[1:5]), "dge_list.rds")

helper <- compiler::cmpfun(function(value) log2(value + 1))
model <- lm(age ~ treated, pheno)
save(x, pheno, helper, model, file = "workspace.RData")
halved <- x / 2
save(x, halved, file = "two_matrices.rda", compress = "bzip2")

# The rest needs no package: the containers are built from their slots.
unevaluated <- (function(formula, unused) glm(formula, binomial, pheno))(y ~ age, stop())
bytes <- as.raw(1:9)
others <- list(unevaluated$terms, helper, bytes, 1i, sum, baseenv(), asNamespace("base"), new("externalptr"))
save(others, x, pheno, file = "session.RData", compress = "xz")
save(others, x, pheno, file = "session_ascii.RData", ascii = TRUE, compress = "xz")
writeBin(memCompress(serialize(list(others, x, pheno), NULL, xdr = FALSE), "xz"), "session_native.rds")

slots <- function(...) asS4(structure(list(), ...))
saveRDS(slots(assays = slots(data = slots(listData = list(expr = as.data.frame(x)))), colData = pheno[1:5]), "frame_assay.rds")
about <- data.frame(symbol = paste0("SYM", 1:6), row.names = c(1L, 2L, 9L, 12L, 13L, 20L))
targets <- `row.names<-`(pheno[1:5], 3:14)
saveRDS(structure(list(E = x, genes = about, targets = targets), class = "EList"), "filtered_list.rds")

coded <- data.frame(id = paste0(c(99999, 1e5, "1.2e+06", 7)), seen = as.POSIXct("2019-03-24", tz = "Asia/Tokyo"))
spss <- c("haven_labelled_spss", "haven_labelled")
coded$status <- structure(c(1, 2, 8, 9), labels = c(alive = 1, dead = 2, refused = 8, Unknown = 9), na_values = 8, class = spss)
coded$age <- structure(c(61, 998, 999, 45), na_range = c(900, Inf), class = spss)
saveRDS(coded, "coded.rds")

listed <- c("TP53", "MYCN")
weights <- c(TP53 = 1.5, MYCN = -1)
table <- data.frame(name = "ours", gene_name = listed, weight = unname(weights))
sides <- list(up = "TP53", down = "MYCN")
save(listed, weights, table, sides, file = "signatures.rda")
