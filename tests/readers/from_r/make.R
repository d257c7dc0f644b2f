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
