"""Whether `data.genes` lists the matrix's own ids, so that a new annotation need refit nothing."""

from pathlib import Path

from farmpipe.config.files import SharedGenes, TrainingFiles
from farmpipe.core.errors import InputError
from farmpipe.readers.files.source import Source
from farmpipe.readers.genes.gene_list import first_cells, read_gene_list


def annotation_is_idle(data: TrainingFiles) -> bool:
    """Tell whether there is an annotation, and every listed name starts a line of the matrix.

    Such names match as written, whatever the annotation says. False only costs a rerun.
    """
    genes = data.genes
    if not data.annotation or genes is None or isinstance(genes, SharedGenes):
        return False
    try:
        left = set(genes if isinstance(genes, list) else read_gene_list(Source.of(genes, Path())))
        if any(map(str.isdigit, left)):
            return False  # The lines may start with row numbers.
        matrix = Source.of(data.expression, Path())
        if matrix.id:
            return False
        for name in first_cells(matrix):
            left.discard(name)
            if not left:
                return True
    except InputError:
        pass  # The job that reads the file says what is wrong with it.
    return False
