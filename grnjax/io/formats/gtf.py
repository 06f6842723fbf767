"""Genome annotations in GTF."""

import re
from itertools import islice

from grnjax.errors import require
from grnjax.io.formats.archives import File
from grnjax.io.formats.text import open_text

_IDENTIFIER = re.compile(r'gene_id "([^"]+)"')
_SYMBOL = re.compile(r'[\t; ]gene(?:_name|_symbol)? "([^"]+)"')  # Ensembl, FlyBase, NCBI


def is_gtf(path: File) -> bool:
    if {".gtf", ".gff", ".gff3"} & {suffix.lower() for suffix in path.suffixes[-2:]}:
        return True
    with open_text(path, check=False) as file:
        return any(map(_IDENTIFIER.search, islice(file, 50)))


def read_gtf(path: File) -> dict[str, str]:
    """The name of each gene_id that has one."""
    names, last = {}, "\0"
    # A mammal's file is past the limit for tables, but only one line is held at a time.
    with open_text(path, check=False) as file:
        for line in file:
            # Most lines are further exons of the last gene.
            if last not in line and (gene := _IDENTIFIER.search(line)):
                symbol = _SYMBOL.search(line)
                if symbol or "\tgene\t" in line:
                    last = gene[0]
                if symbol:
                    names.setdefault(gene[1], symbol[1])
    require(
        names,
        f'{path} has no line with both gene_id "..." and gene_name "...". Give a GTF that names '
        "its genes (not a GFF3), or a table of identifiers and symbols.",
    )
    return names
