from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from cohorts import CAUSAL, haplotype_model, write_cohort

import knockwise as kw
from knockwise._base.calls import Calls
from knockwise._cli import main
from knockwise._gwas.snps import Clusters
from knockwise._gwas.structure import ancestry

QUICK = {"trait": "height", "resolution": 0.1, "states": 3, "pfer": 1, "draws": 5, "rng": 0}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_cohort("cohort")


def run(study, bfile="cohort", pheno=None, **options):
    return kw.gwas(bfile, study.people if pheno is None else pheno, **QUICK | options)


def assert_same(result, expected):
    pd.testing.assert_frame_equal(result.to_frame(), expected.to_frame())
    np.testing.assert_array_equal(result.selections[0.1].W, expected.selections[0.1].W)


def packed(X):
    return Calls.of([X.T.astype(np.uint8)], *X.shape)


def test_the_planted_loci_are_found_at_each_resolution(study):
    result = kw.gwas("cohort", study.people, trait="height", resolution=[0.1, 0.5], states=3, rng=0)
    for _, loci in result.loci.groupby("resolution"):
        assert loci.lead_snp.tolist() == [f"rs{j}" for j in CAUSAL]
        assert (loci.start <= loci.lead_position).all()
        assert (loci.end - loci.start + 1000 >= 1000 * loci["size"]).all()
    assert set(result.loci.raising_allele) == {"A1"}
    assert (result.guarantee.rate, result.guarantee.level, result.guarantee.check.passed) == (
        "FWER",
        0.1,
        True,
    )
    assert len(result.at(pfer=3).loci) >= len(result.loci)
    assert len(result.plot().axes) == 2


def test_clusters_equal_a_naive_ward():
    X = haplotype_model(40).simulate(300, rng=0)
    squares, groups = np.corrcoef(X.T) ** 2, [[j] for j in range(40)]
    clusters = Clusters(packed(X), pd.Series(["1"] * 40), 1)

    def mass(group):
        return squares[np.ix_(group, group)].sum() / len(group)

    while len(groups) > 1:
        costs = [mass(a) + mass(b) - mass(a + b) for a, b in pairwise(groups)]
        k = np.argmin(costs)
        groups[k : k + 2] = [groups[k] + groups[k + 1]]
        assert np.bincount(clusters.at(len(groups) / 40)).tolist() == list(map(len, groups))


def test_only_components_of_ancestry_are_adjusted_for():
    first, second = haplotype_model(600), haplotype_model(600, seed=1)
    second = kw.HaplotypeModel(first.r, first.alpha, 0.7 * first.theta + 0.3 * second.theta)
    halves = [np.arange(300), np.arange(300, 600)]
    assert ancestry(packed(first.simulate(600, rng=0)).sites, 600, halves, 10, 1).shape == (600, 0)
    X = np.vstack([first.simulate(300, rng=0), second.simulate(300, rng=1)])
    (component,) = ancestry(packed(X).sites, 600, halves, 10, 1).T
    assert abs(np.corrcoef(component, np.arange(600) < 300)[0, 1]) > 0.9


def test_split_and_unsorted_files_give_the_same_result(study):
    expected, rng = run(study), np.random.default_rng(0)
    study.write("chr1", columns=slice(100)).write("chr2", rng.permutation(402), slice(100, 200))
    study.write("mixed", columns=rng.permutation(200))
    for bfile in ["chr2.bed", "chr1"], "chr*", "mixed":
        assert_same(result := run(study, bfile), expected)
    assert "sorted by position" in str(result)
    assert_same(run(study, threads=1), run(study, threads=3))


def test_phenotypes_are_joined_by_id_however_they_are_saved(study, tmp_path):
    people = study.people.assign(height=study.people.height.mask(study.people.index < 3))
    expected, shuffled = (
        run(study, pheno=people, covariates=["age", "sex"]),
        people[1:].sample(frac=1, random_state=0),
    )
    assert "399 were analysed: 3 have no height" in " ".join(expected.notes)
    for text in (
        shuffled.to_csv(index=False),
        shuffled.rename(columns={"FID": "#FID"}).to_csv(sep="\t", index=False, na_rep="-9"),
        "Visit 1\n\n"
        + shuffled.drop(columns="FID")
        .rename(columns={"IID": "id"})
        .to_csv(sep=";", decimal=",", index=False),
        shuffled.to_csv(sep=" ", index_label=False, na_rep="NA"),
    ):
        (tmp_path / "p.txt").write_text(text)
        assert_same(run(study, pheno="p.txt", trait="HEIGHT", covariates=["age", "sex"]), expected)
    shuffled[["FID", "IID", "height"]].to_csv(
        "bare.txt", sep=" ", index=False, header=False, na_rep="-9"
    )
    people[["FID", "IID", "age"]].to_csv("age.txt", sep=" ", index=False, header=False)
    people[["IID", "sex"]].to_csv("sex.csv.gz", index=False)
    assert_same(
        run(study, pheno="bare.txt", trait=None, covariates=["age.txt", "sex.csv.gz"]), expected
    )


def test_plinks_case_and_control_codes(study):
    expected = run(study, pheno=study.people.assign(height=study.people.height > 0)[2:])
    codes = np.where(study.people.index < 2, [0, -9] * 201, 1 + (study.people.height > 0))
    assert_same(run(study, pheno=study.people.assign(height=codes)), expected)
    from_fam = kw.gwas("cohort", **QUICK | {"trait": None})
    assert from_fam.selections[0.1].family == "binomial"


def test_filters_are_counted(study):
    study.X[:100, 3], study.X[:, 4], study.X[2:, 5] = np.nan, 2, 0
    study.snps["CHROM"] = study.snps.CHROM.astype(str).mask(study.snps.index > 195, "X")
    result = run(study.write("cohort"))
    notes = " ".join(result.notes)
    assert "4 not on an autosome; 1 with over 0.05 of calls missing; 2 constant" in notes
    assert len(result.snps) == 193
    assert len(run(study, region="chrX:97000-97000").snps) == 4


def test_every_layout_of_summary_statistics_gives_the_same_candidates(study, tmp_path):
    earlier = study.earlier[::-1]
    names = [f"rs{j}" for j in [*CAUSAL, 90]]
    expected = run(study, candidates=names)
    assert len(expected.to_frame()) == 5
    (tmp_path / "list.txt").write_text("SNP\n" + "\r\n".join(names).upper() + "\n\nrs_other\n")
    assert_same(run(study, candidates="list.txt"), expected)
    ssf = {"CHROM": "chromosome", "POS": "base_pair_location", "ID": "rsid", "P": "p_value"}
    covariate = pd.concat(earlier.assign(TEST=test, P=1e-9) for test in ("age", "ADDxage"))
    layouts = {
        "ssf.tsv.gz": earlier.rename(columns=ssf).assign(variant_id="1_2_A_C"),
        "plink.glm": pd.concat([earlier.assign(TEST="ADD"), covariate]).rename(
            columns={"CHROM": "#CHROM"}
        ),
        "a.regenie": earlier.assign(LOG10P=-np.log10(earlier.P))
        .drop(columns="P")
        .rename(columns={"POS": "GENPOS"}),
        "placed.tsv": earlier.assign(ID=".", CHROM="chr" + earlier.CHROM.astype(str)),
    }
    for name, table in layouts.items():
        table.to_csv(name, sep=" " if "regenie" in name else "\t", index=False)
        assert_same(result := run(study, candidates=name, p_threshold=1e-3), expected)
        assert "200 of our 200 SNPs matched" in " ".join(result.notes)
    odd = earlier.set_axis(list("abcd"), axis=1)
    assert_same(
        run(study, candidates=odd, p_threshold=1e-3, columns={"snp": "c", "p": "d"}), expected
    )


def test_public_summary_statistics_are_read(outside_data):
    from knockwise._io.sumstats import strengths

    snps = pd.DataFrame({"snp": ["rs2954939", "2", "other"], "chromosome": "9", "position": 0})
    first, second = (
        strengths(snps, path, None)[0] for path in sorted((outside_data / "sumstats").iterdir())
    )
    np.testing.assert_allclose(
        [first, second], [[-np.log10(0.5898), np.nan, np.nan], [np.nan, 0.233077, np.nan]]
    )


def test_side_information_from_several_studies_is_learnt(study):
    result = run(study, side_info=[study.earlier, study.earlier[::2]], resolution=0.5)
    prior = result.selections[0.5].to_frame().prior[result.snps.snp.isin(study.snps.ID[CAUSAL])]
    assert prior.min() > 2 * np.median(result.selections[0.5].prior)


def test_the_command_writes_its_files_and_its_model_serves_again(study):
    study.people.to_csv("p.csv", index=False)
    arguments = [
        "gwas",
        "cohort",
        "--pheno",
        "p.csv",
        "--trait",
        "height",
        "--resolution",
        "0.1",
        "--pfer",
        "1",
        "--draws",
        "5",
    ]
    outputs = ["--states", "3", "--out", "a.csv", "--plot", "a.png", "--save-model", "m.npz"]
    assert "rs130" in CliRunner().invoke(main, arguments + outputs).output
    assert (
        CliRunner().invoke(main, [*arguments, "--model", "m.npz", "--out", "b.csv"]).exit_code == 0
    )
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"))
    assert pd.read_csv("a.csv").frequency.tolist() == run(study).to_frame().frequency.tolist()
    refused = CliRunner().invoke(main, [*arguments, "--out", "p.csv"])
    assert "overwrite" in refused.output


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        ("bed", lambda data: data[:-7], "truncated"),
        ("bed", lambda data: b"PK" + data, "isn't a PLINK 1"),
        ("bim", lambda data: data.split(b"\n", 1)[1], "another .bim"),
        ("bim", lambda data: data.replace(b"\t1000\t", b"\tfirst\t"), "position .first. in line 1"),
        ("fam", lambda data: data.split(b"\n", 1)[1], "more individuals"),
        ("fam", lambda data: data.replace(b"0007", b"0008"), "0008 twice"),
        ("fam", lambda data: b"", "absent or empty"),
    ],
)
def test_damaged_files_are_named(study, tmp_path, suffix, change, message):
    path = tmp_path / f"cohort.{suffix}"
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ValueError, match=message):
        run(study)


def test_other_errors_name_their_cause(study):
    people = study.people
    people.assign(height=people.height[1:]).to_csv("gap.txt", sep=" ", index=False)
    for message, options in {
        "holds no SNPs; they lie in 1:1000-100000": {"region": "1:5,000,000-6,000,000"},
        "no SNP is a candidate": {"candidates": ["rs_other"]},
        "no SNP with a p-value matches": {"side_info": study.earlier.assign(ID="a", POS=1)},
        "is no p-value": {"side_info": study.earlier.assign(P=7)},
        "more than one row for 0 0000": {"pheno": pd.concat([people, people[:1]])},
        "no ID of pheno": {"pheno": people.assign(IID="a" + people.IID)},
        "name the trait": {"trait": None},
        "doesn't vary": {"pheno": people.assign(height=1)},
        "needs the column IID": {"pheno": people.rename(columns={"IID": "subject"})},
        "must be there": {"side_info": study.earlier, "columns": {"p": "PMETA"}},
        "too few values in line 2": {"pheno": "gap.txt"},
        "resolution must": {"resolution": 2},
        "draws": {"pfer": None, "draws": 10},
    }.items():
        with pytest.raises(ValueError, match=message):
            run(study, **options)


@pytest.mark.parametrize(
    ("trait", "chromosome", "place"), [("albino", "7", 87.5e6), ("hdl", "1", 172e6)]
)
def test_the_known_loci_of_mice(outside_data, trait, chromosome, place):
    mice = outside_data / "mice"
    result = kw.gwas(mice / "mice", mice / "mice.pheno.tsv", trait=trait, covariates="sex", rng=0)
    loci = result.loci[result.loci.chromosome == chromosome]
    assert (np.abs(loci.lead_position - place) < 1e6).any()
    assert "close relatives" in " ".join(result.notes)
