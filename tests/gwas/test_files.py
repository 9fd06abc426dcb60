"""PLINK files, traits and summary statistics as other programs write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from bed_reader import to_bed
from cohorts import CAUSAL, write_cohort

import knockwise as kw
from knockwise._base.calls import Calls
from knockwise._gwas.chromosomes import on_autosomes
from knockwise._gwas.phenotypes import read_phenotypes
from knockwise._gwas.snps import in_region
from knockwise._io.genotypes import Genotypes
from knockwise._io.sumstats import strengths

BIM = ["chr1 rs1 0 90000001 a G", "chr1 rs2 0 90000003 ACGT -", "scaffold_7 rs3 0 5 C T"]
FAM = ["f plate#1 0 0 NA -9", "f 007 0 0 F 2", "f NA 0 0 1 1", "f 12 0 0 x 1"]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plink(bim=BIM, fam=FAM):
    to_bed("set.bed", np.arange(12.0).reshape(4, 3) % 3)
    Path("set.bim").write_text("\n".join(bim))
    Path("set.fam").write_text("\n".join(fam))
    return Genotypes("set")


@pytest.mark.parametrize("space", [" ", "\t", " \t  "])
def test_any_white_space_and_any_names_are_kept_as_written(space):
    found = plink(*([f" {line.replace(' ', space)}\r\n" for line in own] for own in (BIM, FAM)))
    assert found.people.IID.tolist() == ["plate#1", "007", "NA", "12"]
    assert found.snps.chromosome.tolist() == ["chr1", "chr1", "scaffold_7"]
    assert found.snps.counted.tolist() == ["a", "ACGT", "C"]
    assert in_region(found.snps, "scaffold_7:1-1_000").tolist() == [False, False, True]
    assert in_region(found.snps, "1").sum() == 2


def test_positions_are_exact_and_negative_ones_exclude():
    found = plink([BIM[0], "chr1 rs2 0 -5 A G", "chr1 rs3 0 1e+08 C T"])
    assert found.snps.position.tolist() == [90_000_001, 10**8]
    assert found.calls(np.arange(4), np.arange(2)).values()[0].tolist() == [0, 2]
    assert "negative position" in found.notes[0]


def test_errors_name_the_line_or_the_individual():
    with pytest.raises(ValueError, match=r"set\.bim has the position 'x' in line 4"):
        plink([*BIM[:2], "", "1 rs3 0 x C T"])
    with pytest.raises(ValueError, match=r"set\.fam has 5 values in line 2"):
        plink(fam=[FAM[0], "f 2 0 0 1", *FAM[2:]])
    traits = pd.DataFrame({"IID": ["12", "007", "plate#1"], "height": ["1.5", "1.7m", "1.6"]})
    with pytest.raises(ValueError, match=r"'1\.7m' in row 007"):
        read_phenotypes(plink().people, traits, None, None, "auto")


def test_phenotypes_join_however_they_come():
    people = plink().people
    Path("bare.txt").write_text("f 007\tcase\nf 12\tcontrol\nf NA\tcase\n")
    assert read_phenotypes(people, "bare.txt", None, None, "auto").rows.tolist() == [1, 2, 3]
    numbered = pl.DataFrame({"IID": [12, 7], "height": [1.5, 1.7], "a": [1, 2], "b": [3, 4]})
    found = read_phenotypes(people, numbered, "height", "a,b", "auto")
    assert (found.y.tolist(), list(found.covariates)) == ([1.7, 1.5], ["a", "b"])


def test_many_zeros_beside_ones_and_twos_need_a_family():
    people = pd.DataFrame({"FID": "f", "IID": list("abcdef")})
    traits = people.assign(falls=[0, 0, 0, 1, 2, 1])
    with pytest.raises(ValueError, match="3 are 0, which may mean none or missing"):
        read_phenotypes(people, traits, None, None, "auto")
    assert len(read_phenotypes(people, traits, None, None, "poisson").rows) == 6
    assert len(read_phenotypes(people, traits, None, None, "binomial").rows) == 3


@pytest.mark.parametrize(
    ("last", "single", "known", "given", "expected", "words"),
    [
        (26, None, True, None, 26, None),  # Sheep.
        (26, 23, True, None, 22, "chromosome 23"),
        (26, None, False, None, 22, "23 to 26"),
        (26, None, False, 26, 26, None),
        (30, 30, True, None, 29, "chromosome 30"),  # Cattle.
        (20, 20, True, None, 19, "chromosome 20"),  # Mice.
        (20, 20, False, None, 20, "chromosome 20 was taken for an autosome"),
    ],
)
def test_the_autosomes_of_any_species(last, single, known, given, expected, words):
    numbers, male = np.repeat(np.arange(1, last + 1), 5), np.arange(100) % 2 == 0
    codes = np.random.default_rng(0).binomial(2, 0.4, (len(numbers), 100)).astype(np.uint8)
    codes[np.ix_(numbers == single, male)] &= 2
    sex = pd.Series(np.where(male, "1", "2") if known else ["0"] * 100)
    calls = Calls.of([codes], 100, len(numbers))
    kept, notes = on_autosomes(pd.Series(numbers).astype(str), calls, sex, given)
    assert np.array_equal(kept, numbers <= expected)
    assert (words in notes[0]) if words else not notes


def test_a_wild_value_moves_no_lead_snp_and_classes_have_no_allele():
    people = write_cohort("cohort").people
    options = {"trait": "height", "pfer": 1, "states": 2, "pcs": 0, "resolution": 0.1, "rng": 0}
    clean = kw.gwas("cohort", people, **options)
    wild = people.assign(height=people.height.mask(people.height == people.height.min(), 999))
    found = kw.gwas("cohort", wild, **options).loci
    leads = [
        dict(zip(own.lead_snp, own.raising_allele, strict=True)) for own in (clean.loci, found)
    ]
    assert all(leads[0][f"rs{j}"] == leads[1][f"rs{j}"] for j in CAUSAL[2:])
    classes = people.assign(height=pd.qcut(people.height, 3, ["c", "a", "b"]).astype(str))
    assert kw.gwas("cohort", classes, **options).to_frame().raising_allele.isna().all()


SNPS = pd.DataFrame({"snp": [f"rs{j}" for j in range(200)], "chromosome": "23"})
SNPS["position"] = 1000 * np.arange(1, 201)
P = 10.0 ** -np.arange(1, 201)


def require_match(path):
    np.testing.assert_allclose(strengths(SNPS, path, None)[0], np.arange(1, 201))


@pytest.mark.parametrize(
    "header",
    [
        "#chrom pos rsids pval",
        "CHR POS MarkerID p.value",
        "CHR BP SNP P_BOLT_LMM_INF",
        "chr ps rs p_wald",
        "Chromosome Position MarkerName P-value",
    ],
)
def test_names_win_over_positions_of_another_build(header):
    names = SNPS.snp.where(SNPS.index < 20, SNPS.snp + "9999")
    table = pd.DataFrame(zip(SNPS.chromosome, SNPS.position + 7000, names, P, strict=True))
    table.to_csv("scan.tsv", sep="\t", index=False, header=header.split())
    found = strengths(SNPS, "scan.tsv", None)[0]
    np.testing.assert_allclose(found[:20], np.arange(1, 21))
    assert np.isnan(found[20:]).all()


def test_places_in_names_several_names_and_logarithms():
    require_match(
        pd.DataFrame({"MarkerName": "chrX:" + SNPS.position.astype(str) + ":A:G", "P": P})
    )
    require_match(pl.DataFrame({"rsids": list("rs900," + SNPS.snp), "log(P)": np.log10(P)}))
    require_match(pd.DataFrame({"CHR": "X", "BP": SNPS.position.map("{:e}".format), "P": P}))


@pytest.mark.parametrize("name", ["scan.tsv.gz", "scan.zip", "scan.parquet", "scan.xlsx"])
def test_summary_statistics_in_any_container(name):
    table = SNPS.assign(P=P)
    write = {"parquet": table.to_parquet, "xlsx": table.to_excel}.get(name[5:], table.to_csv)
    write(name, index=False)
    require_match(name)


def test_a_short_row_of_summary_statistics_is_refused_by_its_line():
    lines = SNPS.assign(P=P, N=5).to_csv(sep="\t", index=False).splitlines()
    Path("scan.tsv").write_text("\n".join([*lines, "rs7\t1000\t0.5\t1"]))
    with pytest.raises(ValueError, match="too few values in line 202"):
        strengths(SNPS, "scan.tsv", None)
