"""Knockoffs from moments: their law, their error rate, and the files that they come from."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from bed_reader import to_bed
from click.testing import CliRunner
from cohorts import CAUSAL, haplotype_model, write_cohort
from distributed import Client
from joblib import parallel_config

import knockwise as kw
from knockwise._cli import main
from knockwise._data.covariance import Covariance
from knockwise._gwas import relatives
from knockwise._io.genotypes import Genotypes
from knockwise.knockoffs._construction import dense_construction
from knockwise.knockoffs._moments import BlockLaw

RNG = np.random.default_rng
QUICK = {"resolution": 0.1, "rng": 0}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_cohort("cohort")


def save(X, each=100):
    sites = np.arange(X.shape[1])
    described = {"iid": range(len(X)), "sid": [f"rs{j}" for j in sites], "bp_position": sites}
    described |= {"chromosome": 1 + sites // each}
    to_bed("set.bed", X.astype(float), {key: list(own) for key, own in described.items()})


def false_loci(X, shared, traits=12, **options):
    """The PFER and the power, for traits with four causal SNPs and this shared part."""
    z, causal = (X - X.mean(axis=0)) / X.std(axis=0), RNG(0).choice(X.shape[1], (traits, 4))
    table = {
        f"y{k}": 0.3 * z[:, own].sum(axis=1) + shared(RNG(k)) + RNG(k + 99).standard_normal(len(X))
        for k, own in enumerate(causal)
    }
    pheno = pd.DataFrame(table).assign(IID=range(len(X)))
    found = kw.gwas("set", pheno, trait=list(table), pfer=1, **QUICK | options).values()
    holds = [
        (r.loci.start.to_numpy() <= j[:, None]) & (j[:, None] <= r.loci.end.to_numpy())
        for r, j in zip(found, causal, strict=True)
    ]
    return np.mean([np.sum(~own.any(axis=0)) for own in holds]), np.mean(
        [own.any(axis=1) for own in holds]
    )


def test_scores_and_knockoffs_have_the_joint_covariance_and_s_is_near_its_optimum():
    covariance, sizes = kw.designs.AR1(9, 12, 0.8).knockoffs().covariance, [3, 1, 5]
    law = BlockLaw.of(covariance, sizes)
    z = np.linalg.cholesky(covariance) @ RNG(0).standard_normal((12, 100_000))
    both = np.vstack([z, law.draw(z, RNG(1).standard_normal((9, 100_000)))])
    np.testing.assert_allclose(np.cov(both), law.joint(), atol=0.02)
    swap = np.r_[:3, 12:15, 6:12, 3:6, 15:21]
    np.testing.assert_allclose(law.joint()[np.ix_(swap, swap)], law.joint(), atol=1e-12)
    labels = [0, 1, 2, 3, 3, 3, 4, 5, 5, 5, 5, 5]
    X = kw.designs.AR1(500, 12, 0.8).sample(0)
    best = kw.GaussianKnockoffs(covariance).fit(X, groups=labels, candidates=list(range(3, 12))).S_
    np.testing.assert_allclose(law.S, best[3:, 3:], atol=0.03)


@pytest.mark.parametrize("size", [1, 4, 50])
def test_s_is_found_for_many_groups_of_nearly_singular_correlations(size):
    X = kw.designs.AR1(250, 300, 0.9).sample(0)
    covariance = np.corrcoef(X.T) + 0.001 * np.eye(300)
    found = BlockLaw.of(covariance, [size] * (300 // size)).S
    best = dense_construction(
        Covariance(covariance, "", False), [size] * (300 // size), "maxent", True, 1
    )
    assert np.trace(found) == pytest.approx(np.trace(best.S()), rel=0.15)


@pytest.mark.parametrize("binary", [False, True])
def test_each_snps_figures_agree_with_a_regression(study, binary):
    y = study.people.height + RNG(0).standard_normal(402) * 3
    people = study.people.assign(height=1.0 * (y > 0) if binary else y)
    study.snps["CHROM"], study.snps["POS"] = 1, np.arange(200)  # One region has no mixed model.
    study.write("cohort")
    found = kw.gwas("cohort", people, trait="height", covariates="age", **QUICK)
    assert any("one region" in note for note in found.notes)
    for j in 15, 16, 100:
        x = np.nan_to_num(study.X[:, j], nan=np.nanmean(study.X[:, j]))
        model = (sm.Logit if binary else sm.OLS)(
            people.height, sm.add_constant(np.c_[x, people.age])
        )
        fit, own = (
            model.fit(**{"disp": 0} if binary else {}),
            found.snps.set_index("snp").loc[f"rs{j}"],
        )
        expected = fit.params.iloc[1], np.log(fit.pvalues.iloc[1])
        assert (own.effect, np.log(own.pvalue)) == pytest.approx(
            expected, rel=0.1 if binary else 1e-3
        )


@pytest.mark.usefixtures("study")
@pytest.mark.parametrize("dense", [3000, 100])
def test_families_keep_the_rate_and_fail_without_the_mixed_model(dense, monkeypatch):
    model = haplotype_model(3000, ploidy=1)
    parents, sides = (
        model.simulate(4 * 80, rng=0),
        RNG(1).integers(0, 2, (2, 640, 30)).repeat(100, 2),
    )
    first = 4 * np.arange(80).repeat(8)[:, None]
    save(X := sum(parents[first + 2 * k + sides[k], np.arange(3000)] for k in range(2)))
    monkeypatch.setattr(relatives, "DENSE", dense)

    def shared(rng):
        return 1.2 * rng.standard_normal(80).repeat(8)

    false, power = false_loci(X, shared, 6, resolution=0.03)
    assert false <= 1
    assert power > 0.5
    monkeypatch.setattr("knockwise._gwas.gwas.kinship", lambda *_: relatives._Families(640, []))
    assert false_loci(X, shared, 6, resolution=0.03)[0] > 3


@pytest.mark.usefixtures("study")
def test_two_populations_keep_the_rate_and_fail_unadjusted(monkeypatch):
    first, other = haplotype_model(600), haplotype_model(600, seed=1)
    second = kw.HaplotypeModel(first.r, first.alpha, 0.7 * first.theta + 0.3 * other.theta)
    save(X := np.vstack([first.simulate(400, rng=0), second.simulate(400, rng=1)]))

    def shared(_):
        return 4 * (np.arange(800) < 400)

    false, power = false_loci(X, shared)
    assert false <= 1
    assert power > 0.8
    monkeypatch.setattr("knockwise._gwas.gwas.halves", lambda _: [])
    assert false_loci(X, shared)[0] > 3


def test_a_small_panel_keeps_the_rate_beside_a_strong_signal(monkeypatch):
    covariance = kw.designs.AR1(9, 200, 0.9).knockoffs().covariance
    root, groups = np.linalg.cholesky(covariance), np.arange(200) // 4

    def false_groups(trusted=False):
        counts = []
        for rng in map(RNG, range(20)):
            z = covariance[:, [55, 145]] @ [30, 8] + root @ rng.standard_normal(200)
            panel = np.corrcoef(root @ rng.standard_normal((200, 500)))
            found = kw.select_summary(z, panel, n=10**6, panel_size=500, groups=groups, rng=rng)
            assert trusted or 55 in found.selected
            counts.append(len({*groups[found.selected]} - {13, 36}))
        return np.mean(counts)

    assert false_groups() <= 1
    trusting = kw._data.panel.Checked(*np.zeros((2, 200), bool), 0.001, np.inf)
    monkeypatch.setattr("knockwise._selection.summary.checked", lambda *_: trusting)
    assert false_groups(True) > 1.5


def test_a_strong_signal_leaks_into_no_other_block(monkeypatch):
    covariance = kw.designs.AR1(9, 600, 0.98).knockoffs().covariance
    root, groups = np.linalg.cholesky(covariance), np.arange(600) // 20

    def false_groups():
        scores = (
            40 * covariance[:, j] + root @ RNG(j).standard_normal(600) for j in range(170, 370, 20)
        )
        runs = (
            kw.select_summary(z, covariance, n=10**6, groups=groups, confirm=False, rng=0)
            for z in scores
        )
        return np.mean([len({*groups[run.selected]}) - 1 for run in runs])

    right = false_groups()
    monkeypatch.setattr(
        "knockwise._selection.moments.without_leak", lambda z, block, *_: (z[block], 1)
    )
    assert right <= 1
    assert false_groups() > right + 0.4


def test_the_result_is_the_same_on_threads_on_a_cluster_and_among_other_traits(study):
    def run(trait="height", **options):
        return kw.gwas("cohort", study.people, trait=trait, resolution=[0.1, 0.4], rng=0, **options)

    expected = run(threads=1).to_frame()
    assert expected.query("selected").lead_snp.tolist() == [f"rs{j}" for j in CAUSAL] * 2
    assert run(threads=3).to_frame().equals(expected)
    assert run(["age", "height"])["height"].to_frame().equals(expected)
    with Client(processes=False, dashboard_address=None), parallel_config(backend="dask"):
        assert run().to_frame().equals(expected)
    fewer = run(pfer=1).at(pfer=1).to_frame()
    assert fewer.frequency.equals(run().at(pfer=1, draws=31).to_frame().frequency)


def test_streamed_columns_give_the_result_of_held_ones(study, monkeypatch):
    held = kw.gwas("cohort", study.people, trait="height", **QUICK)
    monkeypatch.setattr("knockwise._gwas.scan._HELD", 0)
    streamed = kw.gwas("cohort", study.people, trait="height", **QUICK)
    np.testing.assert_allclose(streamed.selections[0.1].W, held.selections[0.1].W, atol=0.02)


def test_candidates_and_side_information(study):
    options = {"trait": "height", "pfer": 1, **QUICK}
    found = kw.gwas("cohort", study.people, candidates=["rs15", "rs90"], **options)
    assert (len(found.to_frame()), found.loci.lead_snp.tolist()) == (2, ["rs15"])
    assert "Not tested: rs60" in str(found)
    informed = kw.gwas("cohort", study.people, side_info=study.earlier, **options)
    assert informed.selections[0.1].prior is not None
    assert {f"rs{j}" for j in CAUSAL} <= {*informed.loci.lead_snp}


def test_every_peak_is_accounted_for(study):
    found = kw.gwas("cohort", study.people, trait="height", **QUICK)
    assert found.peaks.set_index("snp").status["rs130"] == "in a locus"
    assert "not localised" not in {*found.peaks.status}
    none = found.at(fdr=0.001)
    assert {*none.peaks.status} == {"not localised"}
    assert all(name in str(none) for name in none.peaks.snp)


def test_a_vcf_gives_the_result_of_plink_files(study):
    calls = np.array(["0/0", "0|1", "1/1", "./."])[np.nan_to_num(study.X, nan=3).astype(int)]
    lines = ["##fileformat=VCFv4.2", '##FORMAT=<ID=GT,Number=1,Type=String,Description="">']
    lines += ["##contig=<ID=1>", "##contig=<ID=2>"]
    lines.append(
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *study.people.IID])
    )
    for (chromosome, position, name), own in zip(study.snps.to_numpy(), calls.T, strict=True):
        lines.append("\t".join([f"{chromosome}\t{position}\t{name}\tG\tA\t.\t.\t.\tGT", *own]))
    with open("calls.vcf", "w") as file:
        file.write("\n".join(lines) + "\n")
    first, second = (
        kw.gwas(x, study.people, trait="height", **QUICK) for x in ("cohort", "calls.vcf")
    )
    assert np.array_equal(first.selections[0.1].W, second.selections[0.1].W)


def test_real_files_of_each_format(outside_data):
    folder = outside_data / "formats"
    found = [
        kw.gwas(folder / name, folder / "EUR.pheno", pfer=1, **QUICK).loci
        for name in ("EUR", "EUR.bgen", "EUR.vcf")
    ]
    assert found[0].lead_snp.tolist() == ["rs10914958", "rs1886340"]
    for other in found[1:]:
        pd.testing.assert_frame_equal(other, found[0], rtol=1e-3)
    pgen = Genotypes(folder / "chr21_phase3_start")
    assert pgen.dosages(np.arange(2504), np.arange(482)).max() == 2
    assert pgen.notes == ["3 SNPs have more than two alleles, which excludes them."]


@pytest.mark.usefixtures("study")
@pytest.mark.parametrize("name", ["a.vcf", "a.bgen", "a.pgen"])
def test_a_damaged_file_of_each_format_is_named(name):
    for own in name, "a.pvar", "a.psam":
        with open(own, "w") as file:
            file.write("#IID\nsomething else\n")
    with pytest.raises(ValueError, match=f"{name} is damaged"):
        Genotypes(name)


def lettered(study):
    """Gives the panel and its summary statistics the alleles A and G."""
    pd.read_csv("cohort.bim", sep="\t", header=None).replace({"A1": "A", "A2": "G"}).to_csv(
        "cohort.bim", sep="\t", header=False, index=False
    )
    return study.scan().assign(A1="A", A2="G")


def test_summary_statistics_give_one_result_however_they_are_coded(study):
    from scipy.stats import norm

    table, odd = lettered(study), np.arange(200) % 2 == 1
    expected = kw.gwas_summary(table, "cohort", **QUICK)
    assert expected.loci.lead_snp.tolist() == [f"rs{j}" for j in CAUSAL]
    swapped = table.assign(
        A1=np.where(odd, "g", "A"), A2=np.where(odd, "a", "G"), Z=table.Z * (1 - 2 * odd)
    )
    rest = table.drop(columns="Z")
    for other in (
        swapped.sample(frac=1, random_state=0),
        table.assign(A1="T", A2="C").drop(columns="ID"),
        rest.assign(BETA=table.Z / 8, SE=1 / 8),
        rest.assign(OR=np.exp(table.Z / 8), P=2 * norm.sf(table.Z.abs())),
        rest.drop(columns=["A1", "A2"]).assign(
            Allele1="G", Allele2="A", AF_Allele2=np.nan, Z=table.Z
        ),
    ):
        np.testing.assert_allclose(
            kw.gwas_summary(other, "cohort", **QUICK).snps.z, expected.snps.z
        )
    assert "100 had swapped" in " ".join(kw.gwas_summary(swapped, "cohort", **QUICK).notes)


@pytest.mark.parametrize(
    ("change", "columns"),
    [
        (lambda t: t.assign(N="100,000"), None),
        (lambda t: t.assign(n_miss=np.arange(200)).rename(columns={"N": "weight"}), None),
        (lambda t: t.assign(beta=np.nan, odds_ratio=np.exp(t.Z), se=1, Z=np.nan), None),
        (lambda t: t.assign(b1=t.Z, s1=1, Z=0), {"beta": "b1", "se": "s1"}),
        (lambda t: t.assign(Z=-t.Z), {"allele": "A2"}),
    ],
)
def test_columns_are_read_as_their_writer_meant(study, change, columns):
    table = lettered(study)
    found = kw.gwas_summary(change(table), "cohort", columns=columns, **QUICK)
    np.testing.assert_allclose(found.snps.z, table.Z)
    assert found.selections[0.1]._evidence.rows > 400


def test_a_line_of_spaces_in_summary_statistics_is_skipped(study):
    with open("scan.tsv", "w") as file:
        file.write(lettered(study).to_csv(sep="\t", index=False).replace("\n", "\n  \n", 3))
    assert len(kw.gwas_summary("scan.tsv", "cohort", **QUICK).snps) == 200


def test_only_frequencies_of_a_known_allele_settle_a_strand(study):
    table, odd = lettered(study), np.arange(200) % 2 == 1
    bim = pd.read_csv("cohort.bim", sep="\t", header=None)
    bim.loc[odd, 5] = table.loc[odd, "A2"] = "T"
    bim.to_csv("cohort.bim", sep="\t", header=False, index=False)
    share, counts = np.nanmean(study.X, axis=0) / 2, []
    for given in share, 1 - share, np.minimum(share, 1 - share):
        found = kw.gwas_summary(table.assign(FRQ=given), "cohort", **QUICK).snps
        np.testing.assert_allclose(found.z, table.set_index("ID").Z[found.snp])
        counts.append(len(found))
    assert counts[0] == counts[1] > counts[2] == 100


def test_doubtful_summary_statistics_are_dropped_and_counted(study):
    table = lettered(study)
    table.loc[3, "N"], table.loc[4, "A2"] = 50, "C"
    notes = " ".join(kw.gwas_summary(pd.concat([table, table[5:6]]), "cohort", **QUICK).notes)
    assert all(
        f" {words}" in notes
        for words in ("1 with other alleles", "1 with under 80%", "2 listed twice")
    )


def test_a_panel_of_another_build_or_ancestry_is_refused(study):
    table = lettered(study)
    with pytest.raises(ValueError, match="same genome build"):
        kw.gwas_summary(table.drop(columns="ID").assign(POS=table.POS + 7), "cohort")
    with pytest.raises(ValueError, match="of one genome build"):
        kw.gwas_summary(table.assign(A2="C"), "cohort")
    with pytest.raises(ValueError, match="another ancestry"):
        kw.gwas_summary(table.assign(EAF=RNG(0).uniform(0.05, 0.95, 200)), "cohort")
    with pytest.raises(ValueError, match="give the size as n"):
        kw.gwas_summary(table.drop(columns="N"), "cohort")
    covariance = kw.designs.AR1(9, 200, 0.98).knockoffs().covariance
    with pytest.raises(ValueError, match="don't follow these correlations"):
        kw.select_summary(RNG(0).standard_normal(200), covariance, n=9999, panel_size=500)


def test_real_summary_statistics(outside_data):
    folder = outside_data / "panel"
    found = kw.gwas_summary(
        folder / "chr1.finemap_sumstats.txt.gz", folder / "chr1", maf=0, **QUICK
    )
    assert found.loci.sort_values("pvalue").lead_snp.iloc[0] == "rs2088102"
    assert "700 had swapped alleles" in " ".join(found.notes)
    with np.load(folder / "flipped.npz") as given:
        found = kw.select_summary(given["z"], given["R"], n=int(given["n"]), groups="auto", rng=0)
    assert "these would fit: x157." in found.notes[0]
    assert 50 in found.selected


def test_hidden_markov_knockoffs_refuse_related_mice(outside_data):
    mice = outside_data / "mice"
    with pytest.raises(ValueError, match="knockoffs='moments'"):
        kw.gwas(
            mice / "mice",
            mice / "mice.pheno.tsv",
            trait="hdl",
            region="19",
            states=3,
            pfer=1,
            draws=1,
        )


def test_the_commands_write_each_output(study, tmp_path):
    study.people.to_csv("traits.csv", index=False)
    study.scan().to_csv("scan.csv", index=False)
    outputs = "--resolution 0.1 --out a.json --plot a.png --report a.html --bed a.bed"
    for line in (
        "gwas cohort --pheno traits.csv --trait height --trait age",
        "gwas-summary scan.csv --panel cohort",
    ):
        assert CliRunner().invoke(main, f"{line} {outputs}".split()).exit_code == 0
    assert len(list(tmp_path.glob("a.*"))) == 12
    assert (tmp_path / "a.1.bed").read_text().count("\n") == 4
    refused = CliRunner().invoke(
        main, ["gwas-summary", "scan.csv", "--panel", "cohort", "--bed", "cohort.bed"]
    )
    assert "the name of a PLINK file" in refused.output
