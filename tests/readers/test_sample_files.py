"""A folder or a pattern with a file for each sample, in the layouts of the quantifiers."""

import gzip
from contextlib import chdir

import numpy as np
import pytest

from farmpipe.cohorts.new_samples import read_new_samples
from farmpipe.commands.arguments import named_matrix
from farmpipe.core.errors import InputError
from farmpipe.readers import sample_files
from farmpipe.readers.digests import PlannedFiles, file_digests, unchanged
from farmpipe.readers.files.source import Source
from farmpipe.readers.matrix_files import read_grid
from farmpipe.readers.tables.quantities import Wanted
from tests.small_tables import CLASSES, SAMPLES, as_text, matrix_rows

GENES = [f"ENSG{number:011d}.2" for number in range(900, 908)]
COUNTS = np.random.default_rng(0).integers(50, 5000, (len(GENES), len(SAMPLES)))
TPM = COUNTS / 8
STAR_ROWS = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]


def htseq(sample, rows):
    return [*([gene, count] for gene, count, _ in rows), ["__no_feature", 7]]


def htseq_with_names(sample, rows):
    return [*([gene, f"SYM{gene[-3]}", count] for gene, count, _ in rows), ["__no_feature", "", 7]]


def star(sample, rows):
    summary = [[name, 9, 9, 9] for name in STAR_ROWS]
    return summary + [[gene, count, 1, count - 1] for gene, count, _ in rows]


def gdc(sample, rows):
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded"
    summary = [[name, "", "", 9, 9, 9, ""] for name in STAR_ROWS]
    genes = [[gene, f"SYM{gene[-3]}", "coding", n, 1, n - 1, tpm] for gene, n, tpm in rows]
    return [["# gene-model: made up"], header.split(), *summary, *genes]


def salmon(sample, rows):
    header = ["Name", "Length", "EffectiveLength", "TPM", "NumReads"]
    return [header, *([gene, 900, 750.5, tpm, f"{count}.000"] for gene, count, tpm in rows)]


def rsem(sample, rows):
    header = [
        "gene_id",
        "transcript_id(s)",
        "length",
        "effective_length",
        "expected_count",
        "TPM",
        "FPKM",
    ]
    return [header, *([gene, "T1,T2", 900, 750, count, tpm, 3] for gene, count, tpm in rows)]


def kallisto(sample, rows):
    header = ["target_id", "length", "eff_length", "est_counts", "tpm"]
    return [header, *([gene, 900, 750, count, tpm] for gene, count, tpm in rows)]


def featurecounts(sample, rows):
    header = ["Geneid", "Chr", "Start", "End", "Strand", "Length", f"star/{sample}/Aligned.out.bam"]
    genes = [[gene, "chr1", 1, 900, "+", 900, count] for gene, count, _ in rows]
    return [[f"# Program:featureCounts; Command:{sample}"], header, *genes]


def array(sample, rows):
    header = ["ID_REF", "VALUE", "ABS_CALL", "DETECTION P-VALUE"]
    return [["#VALUE = made up"], header, *([gene, count, "P", 0.01] for gene, count, _ in rows)]


def rcc(sample, rows):
    above = f"<Header>\nFileVersion,1.7\n</Header>\n\n<Sample_Attributes>\nID,{sample}\n"
    probes = [["Endogenous", gene, "NM_1.1", count] for gene, count, _ in rows]
    table = [["CodeClass", "Name", "Accession", "Count"], ["Positive", "POS_A", "E_1", 9], *probes]
    below = "</Code_Summary>\n\n<Messages>\n</Messages>\n"
    return f"{above}</Sample_Attributes>\n\n<Code_Summary>\n{as_text(table, ',')}{below}"


LAYOUTS = {
    "{}.txt": htseq,
    "{}.htseq.counts.gz": htseq,
    "{}/counts.tsv": htseq_with_names,
    "{}/star/expression.txt": htseq,
    "{}_ReadsPerGene.out.tab": star,
    "{}/ReadsPerGene.out.tab": star,
    "{}.rna_seq.augmented_star_gene_counts.tsv": gdc,
    "{}/quant.genes.sf": salmon,
    "{}.genes.results": rsem,
    "{}/abundance.tsv": kallisto,
    "{}.featureCounts.txt": featurecounts,
    "{}.RCC": rcc,
    "{}.tsv": array,
}


def write(study, name, layout, samples=SAMPLES, order=slice(None), counts=COUNTS):
    for column, sample in enumerate(samples):
        rows = list(
            zip(GENES, counts[:, column].tolist(), (counts[:, column] / 8).tolist(), strict=True)
        )
        text = layout(sample, rows[order])
        content = (text if isinstance(text, str) else as_text(text)).encode()
        path = study.folder / "files" / name.format(sample)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)


def from_matrix(study, values=COUNTS, scale="counts"):
    return study.load(expression=study.write("m.tsv", matrix_rows(values, GENES)), scale=scale)


def assert_same(cohort, other):
    assert (cohort.genes, cohort.data.outcome.value.tolist()) == (GENES, CLASSES)
    np.testing.assert_array_equal(cohort.data.expression, other.data.expression)


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("is_pattern", [False, True])
def test_the_files_give_the_cohort_of_their_matrix(study, name, is_pattern):
    write(study, name, LAYOUTS[name])
    for clutter in "MANIFEST.txt", ".DS_Store", "S1.txt.summary":
        study.write(f"files/{clutter}", "made up")
    path = "files/" + name.format("S*") if is_pattern else "files"
    cohort = study.load(expression=path, scale="counts")
    assert cohort.samples == SAMPLES
    assert_same(cohort, from_matrix(study))


@pytest.mark.parametrize("layout", [htseq, star, gdc, salmon, featurecounts])
def test_files_like_the_first_are_read_the_quick_way(study, layout):
    write(study, "{}.txt", layout)
    first, second = (study.folder / f"files/{sample}.txt" for sample in SAMPLES[:2])
    template = sample_files.Template.of(read_grid(Source(first), Wanted()))
    expected = read_grid(Source(second), Wanted()).values[:, 0]
    np.testing.assert_array_equal(template.values_of(second), expected)


@pytest.mark.parametrize("layout", [gdc, salmon, rsem, kallisto])
def test_a_linear_scale_takes_the_tpm(study, layout):
    write(study, "{}.tsv", layout)
    assert_same(study.load(expression="files", scale="linear"), from_matrix(study, TPM, "linear"))


def test_validation_takes_the_quantity_that_suits_the_training_scale(study):
    others, counts = [f"V{number}" for number in range(12)], COUNTS[::-1] + 3
    write(study, "{}/quant.sf", salmon, others, counts=counts)
    study.write("others.tsv", [["id", "y"], *zip(others, CLASSES, strict=True)])
    training = study.write("m.tsv", matrix_rows(TPM, GENES))
    entry = {"expression": "files", "samples": "others.tsv"}
    cohort = study.validate(entry, expression=training, scale="linear")
    np.testing.assert_allclose(cohort.data.expression, np.log2(1 + counts / 8), rtol=1e-6)


def test_quantity_names_a_strand_and_the_model_remembers_it(study):
    write(study, "{}.tab", star)
    cohort = study.load(expression="files", scale="counts", quantity="stranded_second")
    assert_same(cohort, from_matrix(study, COUNTS - 1))
    files = [study.folder / f"files/{sample}.tab" for sample in ("S1", "S2")]
    for given in files[:1], files, [study.folder / "files/S[12].tab"]:
        new = read_new_samples(named_matrix(given, None, None), [], cohort.genes, cohort.coding)
        count = len(new.samples)
        assert new.samples == SAMPLES[:count]
        np.testing.assert_allclose(new.expression, cohort.data.expression[:, :count], rtol=1e-6)
    with pytest.raises(InputError, match="--quantity to one of unstranded, stranded_first"):
        read_new_samples(named_matrix(files, "tpm", None), [], cohort.genes, cohort.coding)


@pytest.mark.parametrize("listed", [["File ID"], ["File Name"], ["File ID", "File Name"]])
def test_a_gdc_download_is_joined_through_its_sample_sheet(study, listed):
    ids = [f"f{number:02d}-aa/e{number:02d}-bb" for number in range(12)]
    ending = ".rna_seq.augmented_star_gene_counts.tsv"
    write(study, "{}" + ending, gdc, ids)
    study.write("files/f00-aa/annotations.txt", "id\tnotes\n1\tmade up\n")
    cells = {"File ID": [i[:6] for i in ids], "File Name": [i[7:] + ending for i in ids]}
    rows = zip(*(cells[name] for name in listed), SAMPLES, strict=True)
    study.write("files/sheet.tsv", [[*listed, "Case ID"], *rows])
    cohort = study.load(
        expression="files", samples=["samples.tsv", "files/sheet.tsv"], scale="counts"
    )
    assert_same(cohort, from_matrix(study))
    assert cohort.symbols[GENES[1]] == "SYM1"


def test_genes_are_matched_by_id_and_the_sample_table_may_lie_among_the_files(study):
    write(study, "{}.txt", htseq, order=np.s_[::-1])
    write(study, "{}.txt", htseq, SAMPLES[:5])
    table = study.write("files/clinical.txt", (study.folder / "samples.tsv").read_text())
    assert_same(study.load(expression="files", samples=table, scale="counts"), from_matrix(study))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[gene, 5] for gene in GENES[:-2]], f"S7.txt: .*lacks {GENES[-2]}"),
        ([[gene, "five" if gene == GENES[3] else 5] for gene in GENES], "S7.txt, line 4: 'five'"),
        (matrix_rows(COUNTS, GENES), "S7.txt: it has 12 columns.*data.quantity"),
        (salmon("", [(gene, 5, 1) for gene in GENES]), "S7.txt: .*one tool"),
    ],
)
def test_a_file_unlike_the_others_is_named(study, rows, message):
    write(study, "{}.txt", htseq)
    study.write("files/S7.txt", rows)
    with pytest.raises(InputError, match=message):
        study.load(expression="files", scale="counts")


def test_a_pattern_that_matches_nothing_is_named(study):
    with pytest.raises(InputError, match=r"files/\*\.txt: no file matches"):
        study.load(expression="files/*.txt")


@pytest.mark.parametrize("path", ["files", "files/*.txt"])
def test_the_digest_follows_each_file_that_is_added_changed_renamed_or_removed(study, path):
    write(study, "{}.txt", htseq)
    files = study.folder / "files"
    changes = [
        lambda: (files / "S13.txt").write_text("a\t1\n"),
        lambda: (files / "S1.txt").write_text("a\t1\n"),
        lambda: (files / "S2.txt").rename(files / "S14.txt"),
        (files / "S3.txt").unlink,
    ]
    with chdir(study.folder):
        for change in changes:
            before = file_digests([path])
            (files / ".DS_Store").write_text(str(before))
            (files / "S4.txt").touch()
            assert file_digests([path]) == before
            with pytest.raises(InputError, match="changed after"), unchanged(PlannedFiles(before)):
                change()
            assert file_digests([path])[path] != before[path]


@pytest.mark.parametrize(("inside", "path"), [("S1", "quant.sf"), ("S1/logs", "../quant.sf")])
def test_a_lone_file_without_a_name_of_its_own_takes_its_folders_and_says_so(
    tmp_path, inside, path
):
    (tmp_path / "S1/logs").mkdir(parents=True)
    rows = salmon("S1", zip(GENES, COUNTS[:, 0], TPM[:, 0], strict=True))
    (tmp_path / "S1/quant.sf").write_text(as_text(rows))
    with chdir(tmp_path / inside):
        grid = read_grid(Source.of(path), Wanted(None, "counts"))
    assert grid.columns == ["S1"]
    assert any("named S1 by its path" in note for note in grid.notes)
