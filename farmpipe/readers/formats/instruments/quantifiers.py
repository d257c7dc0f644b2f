"""The tools that write a file for each sample. Planning a run reads this, so it imports little."""

from typing import NamedTuple


class Quantifier(NamedTuple):
    tool: str
    files: str
    """The names of its files, as a pattern in lower case."""
    counts: str = ""
    tpm: str = ""
    """The names of its columns of counts and of TPM, by which its header is known."""
    has_counts: bool = True
    """If False, the column `counts` holds something else, and only helps to know the header."""


STAR = Quantifier("STAR", "*readspergene*.tab*")
STAR_HEADER = ["gene_id", "unstranded", "stranded_first", "stranded_second"]
"""ReadsPerGene.out.tab has no header. These are GDC's names for its columns."""
QUANTIFIERS = (
    Quantifier("GDC STAR", "*star_gene_counts.tsv*", "unstranded", "tpm_unstranded"),
    Quantifier("GDC STAR", "*star_gene_counts.tsv*", "unstranded", "stranded_first"),
    Quantifier("salmon", "*quant.genes.sf*", "NumReads", "TPM"),
    Quantifier("salmon", "*quant.sf*", "NumReads", "TPM"),
    Quantifier("RSEM", "*.genes.results*", "expected_count", "TPM"),
    Quantifier("kallisto", "*abundance.tsv*", "est_counts", "tpm"),
    Quantifier(
        "GDC miRNA", "*mirnas.quantification.txt*", "read_count", "reads_per_million_miRNA_mapped"
    ),
    Quantifier("StringTie", "*gene*abund*", "Coverage", "TPM", has_counts=False),
    Quantifier("Cufflinks", "*genes.fpkm_tracking*", "coverage", "FPKM", has_counts=False),
    STAR,
    Quantifier("HTSeq", "*.htseq.counts*"),
    Quantifier("NanoString", "*.rcc*"),
)
"""Of a folder's files, those of the first tool that has any are read."""
