"""A small sound file of each kind that we parse, with what reads it."""

from functools import partial

import numpy as np
import pandas as pd
from bed_reader import to_bed

import knockwise as kw
from knockwise._gwas.phenotypes import read_phenotypes
from knockwise._io.genotypes import Genotypes
from knockwise._io.sumstats import strengths
from knockwise._io.tables import read_rows_named

TEXTS = {
    "table.csv": 'A title\nid,"a b",Y,c\n1,0.5,2,x\n2,NA,3,"y, z"\n3,1e3,4,x\n4,2,1,x\n',
    "side.tsv": "name\tscore\na\t1,5\nNA\t2\n",
    "traits.txt": "FID IID height sex\nf 1 1.5 M\nf 2 -9 F\nf 3 2.5 F\nf 4 0.5 NA\n",
    "scan.tsv": "SNP\tCHR\tBP\tP\tTEST\nrs1\t1\t100\t1e-8\tADD\n1:200:A:G\tchr1\t2e+02\tNA\tADD\n",
    "set.bim": "1\trs1\t0\t100\tA\tG\n1 . 0 200 C T\nX rs3 0 5 A G\n",
    "set.fam": "f 1 0 0 1 -9\nf 2 0 0 2 1\nf 3 0 0 NA 2\nf 4 0 0 0 1\n",
    "fit_rhat.txt": "> start 0\n-1\n0.1\n",
    "fit_alphahat.txt": "> start 0\n0.5 0.5\n0.3 0.7\n",
    "fit_thetahat.txt": "> start 0\n0.1 0.9\n0.8 0.2\n",
    "fit_origchars": "2\n2\t01\n2\t10\n",
}


def readers(folder):
    """Writes the files. Returns each one's name, with its path and a function that reads it."""
    to_bed(folder / "set.bed", np.arange(12.0).reshape(4, 3) % 3)
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    design, plink = kw.designs.AR1(30, 4), Genotypes(folder / "set")
    kw.simulate(design, amplitude=3, trials=2, rng=0, threads=1, record=folder / "run")
    kw.HaplotypeModel.from_fastphase(folder / "fit").save(folder / "model")
    pd.DataFrame({"a": [1.5, 2], "Y": ["u", "v"]}).to_parquet(folder / "table.parquet")
    found = {
        "table.csv": lambda path: kw.read_table(path, "Y", id_column="id"),
        "table.parquet": kw.read_table,
        "side.tsv": lambda path: read_rows_named(path, ["a", "NA"]),
        "traits.txt": lambda path: read_phenotypes(plink.people, path, "height", "sex", "auto"),
        "scan.tsv": lambda path: strengths(plink.snps, path, None),
        "run": lambda path: str(kw.Simulation.load(path)),
        "model": kw.HaplotypeModel.load,
    }
    for name in TEXTS:
        if name.startswith("set"):
            found[name] = lambda _: Genotypes(folder / "set").calls(np.arange(1), np.arange(1))
        elif name.startswith("fit"):
            found[name] = lambda _: kw.HaplotypeModel.from_fastphase(folder / "fit")
    return {name: (folder / name, partial(read, folder / name)) for name, read in found.items()}
