"""Subsets, repeats, settings and external validation, from the study file to their tables."""

import numpy as np
import pytest

from cgassets.core.errors import InputError
from cgassets.inputs.references.fasta import read_fasta
from cgassets.study.built_in.demo import make_genes

SCORE = "SELECT model, balanced_accuracy FROM leaderboard WHERE setting = '{}' AND subset = '{}'"


def with_splits(project, **fields):
    return project.configure(splits=project.settings["splits"] | fields)


def plant_in_promoters(project):
    """Make what lies upstream of each positive gene rich in G and C."""
    genome = {e.name: list(e.sequence) for e in read_fasta(project.folder / "genome.fa")}
    generator = np.random.default_rng(0)
    for chrom, start, stop, strand in project.values(
        "SELECT chrom, start, stop, strand FROM transcripts JOIN cohort USING (gene_id) WHERE label = 'OG'"
    ):
        first = start - 200 if strand == "+" else stop
        genome[chrom][first : first + 200] = generator.choice(list("ACGTGCGCGC"), 200)
    project.write(
        "genome.fa", "".join(f">{name}\n{''.join(bases)}\n" for name, bases in genome.items())
    )


@pytest.mark.slow
def test_the_paired_comparison_finds_a_signal_that_lies_in_the_promoters_alone(project):
    project.with_genome(make_genes(families=90, signal=0)).compute(until="transcripts")
    plant_in_promoters(project)
    with_splits(project, subsets=["paired"], outer_folds=3)
    project.configure(
        regions=project.settings["regions"] | {"genomic_length": 2300}, bootstrap={"draws": 200}
    ).compute()

    genes = dict(project.values("SELECT subset, max(genes) FROM summary GROUP BY subset"))
    ((short,),) = project.values("SELECT count(*) FROM exclusions WHERE stage = 'genomic'")
    assert genes["paired"] == genes["all"] - short < genes["all"]
    assert project.values("SELECT count(DISTINCT genes) FROM summary WHERE subset = 'paired'") == [
        [1]
    ]
    assert project.values(
        "SELECT max(n) FROM (SELECT count(DISTINCT fold) n FROM splits WHERE role = 'test' GROUP BY gene_id)"
    ) == [[1]]
    verdict = {
        (a, b): v
        for a, b, v in project.values(
            "SELECT model_a, model_b, verdict FROM verdicts WHERE subset = 'paired'"
        )
    }
    assert (
        verdict["kmer3_promoter", "kmer3"] == verdict["kmer3_promoter", "kmer3_genomic"] == "better"
    )
    assert verdict["kmer3", "prior"] == verdict["kmer3_genomic", "prior"] == "undecided"
    ((high,),) = project.values(
        "SELECT high FROM comparisons WHERE (model_a, model_b, subset, metric) = ('kmer3', 'kmer3_promoter', 'paired', 'auroc')"
    )
    assert high < 0


def test_the_budget_cuts_equal_stretches_that_no_label_moves(project):
    project.genes = make_genes(families=40)
    project.with_genome(project.genes).configure(
        regions={"upstream": 300, "downstream": 100, "genomic_length": 400}
    )
    with_splits(project, subsets=["budget"]).compute(until="splits")
    cuts = project.sql("FROM budget_regions ORDER BY ALL")
    assert set(cuts["sequence"].str.len()) == {400}
    assert (
        0
        < len(cuts) / 3
        == sum(len(gene.cds) >= 400 for gene in project.genes)
        < len(project.genes)
    )
    assert project.values("""
        SELECT bool_and(substr(s.sequence, b.start + 1, 400) = b.sequence) FROM budget_regions b JOIN (
            SELECT gene_id, input, region, sequence FROM regions UNION ALL SELECT gene_id, 'cds', 0, sequence FROM cds
        ) s USING (gene_id, input, region)
    """) == [[True]]
    assert set(project.sql("FROM splits WHERE subset = 'budget'")["gene_id"]) == set(
        cuts["gene_id"]
    )
    project.write_labels(
        {gene.symbol: "OG" if gene.label == "TSG" else "TSG" for gene in project.genes}
    )
    assert "budget_regions" not in project.compute(until="splits")


def test_the_consensus_cohort_is_refitted_on_the_genes_that_every_source_labels(project):
    agreed = [gene for gene in project.genes if gene.number % 4]
    project.write(
        "second.csv", "symbol,label\n" + "".join(f"{g.symbol},{g.label}\n" for g in agreed)
    )
    project.configure(labels=[{"path": "labels.tsv"}, {"path": "second.csv"}])
    with_splits(project, subsets=["consensus"]).compute()
    scored = project.sql("FROM fold_predictions WHERE subset = 'consensus'")
    assert set(scored["gene_id"]) == {f"symbol:{gene.symbol}" for gene in agreed}
    trained = "SELECT sum(positives + negatives) FROM fits WHERE (subset, model) = ('consensus', 'kmer3') AND inner_fold IS NULL"
    assert project.values(trained) == [[len(agreed)]]


@pytest.mark.slow
def test_raising_the_repeats_keeps_the_finished_ones(project):
    with_splits(project, repeats=2).compute(until="final_models.prior")
    finished = {task.id: task.fingerprint for task in project.plan().tasks if task.fold}
    with_splits(project, repeats=3).compute(until="splits")
    plan = project.plan()
    assert {t.id: t.fingerprint for t in plan.tasks if t.fold and t.status == "current"} == finished
    assert plan.task("final_models.prior").status == "current"
    assert len({fold.seed(42) for fold in plan.study.folds}) == 6

    project.compute()
    tested = project.values(
        "SELECT string_agg(gene_id ORDER BY gene_id) FROM splits WHERE (fold, role) = (0, 'test') GROUP BY repeat"
    )
    assert len({genes for (genes,) in tested}) == 3
    each = project.sql("FROM summary WHERE (model, metric) = ('kmer3', 'auroc')")
    (spread,) = project.values(
        "SELECT repeats, mean, sd, low FROM repeat_summary WHERE (model, metric) = ('kmer3', 'auroc')"
    )
    assert spread == pytest.approx(
        [3, each["estimate"].mean(), each["estimate"].std(), each["low"].mean()]
    )
    assert project.values("SELECT DISTINCT folds FROM verdicts") == [[6]]


@pytest.mark.slow
def test_with_labels_dealt_to_families_only_stratified_folds_beat_chance(project):
    genes = make_genes(families=150, signal=0)
    family = np.repeat(range(150), [1, 1, 3, 4, 6] * 30)
    dealt = np.random.default_rng(0).permutation(["OG", "TSG"] * 75)[family]
    project.write_labels({gene.symbol: label for gene, label in zip(genes, dealt, strict=True)})
    project.write("cds.fasta", "".join(f">{gene.symbol}\n{gene.cds}\n" for gene in genes))
    project.configure(
        splits={}, permutation={"count": 19, "models": ["best_hit", "length_gc"]}
    ).compute()

    stratified, grouped = (
        dict(project.values(SCORE.format(s, "all"))) for s in ("stratified", "grouped")
    )
    assert min(stratified["best_hit"], stratified["kmer6"]) > 0.85
    assert list(grouped.values()) == pytest.approx([0.5] * 5, abs=0.1)
    above = project.values("SELECT setting, model FROM permutation_tests WHERE above_chance")
    assert ["stratified", "best_hit"] in above
    assert "grouped" not in dict(above)
    prior, best_hit = (
        project.values(
            f"SELECT probability, predicted FROM fold_predictions WHERE (model, setting) = ('{model}', 'grouped') ORDER BY gene_id"
        )
        for model in ("prior", "best_hit")
    )
    assert best_hit == prior
    by_hit = dict(
        project.values(
            "SELECT has_hit, estimate FROM leakage_scores WHERE (model, setting, metric) = ('kmer6', 'stratified', 'balanced_accuracy')"
        )
    )
    assert by_hit[True] > 0.95 > 0.7 > by_hit[False]
    assert project.values("""
        SELECT count(hit_gene_id) > 300 AND bool_and(hit_gene_id IS NOT DISTINCT FROM expected) FROM leakage LEFT JOIN (
            SELECT setting, fold, query AS gene_id, first(target ORDER BY bits DESC, target) AS expected
            FROM alignments JOIN splits ON target = gene_id AND role = 'train' GROUP BY ALL
        ) USING (setting, fold, gene_id)
    """) == [[True]]
    assert project.values(
        "SELECT DISTINCT sum(genes) FROM reliability GROUP BY model, setting, calibrated"
    ) == [[450]]


def test_a_shared_domain_crosses_grouped_folds_but_not_domain_folds(project):
    domain = make_genes(families=1, seed=1)[0].cds[:150]
    records = (
        f">{g.symbol}\n{domain * (g.number in (1, 2, 3, 6))}{g.cds}\n" for g in project.genes
    )
    project.write("cds.fasta", "".join(records))
    with_splits(project, settings=["grouped", "domain"]).compute()
    hits = dict(project.values("SELECT setting, count(hit_gene_id) FROM leakage GROUP BY setting"))
    assert hits["grouped"] > hits["domain"] == 0
    ((size, share),) = project.values(
        "SELECT largest_component, largest_share FROM split_diagnostics WHERE setting = 'domain'"
    )
    ((tested,),) = project.values("""
        SELECT count(*) FROM splits WHERE (setting, role) = ('domain', 'test') AND fold =
            (SELECT fold FROM splits WHERE (setting, role, gene_id) = ('domain', 'test', 'symbol:SYN1'))
    """)
    assert (size, share) == (1 + 1 + 3 + 4, 9 / tested)


def test_ones_own_groups_are_a_setting_and_a_gene_in_two_joins_them(project):
    project.write(
        "pfam.csv",
        'Pfam;Gene\nPF1;syn1\npf1;SYN2\nPF4;SYN2\n"PF2; PF4;";SYN9\n;SYN3\nNA;SYN4\nNA;SYN5\nPF3;GONE\n',
    )
    project.configure(groups={"family": "pfam.csv"}).compute(until="splits")
    together = "SELECT string_agg(gene_id, ' ' ORDER BY gene_id) FROM splits WHERE setting = 'family' AND fold = 0 GROUP BY component HAVING count(*) > 1"
    assert project.values(together) == [["symbol:SYN1 symbol:SYN2 symbol:SYN9"]]
    for text, message in {
        "gene,a,b\nSYN1,1,2\n": "which column has the groups",
        "gene,a\nSYN1,1\n": "no group has two",
        "gene,a\nGONE,1\n": "1 of 1 rows name a gene that the labels do not know",
    }.items():
        project.write("pfam.csv", text)
        with pytest.raises(InputError, match=f"pfam.csv: {message}"):
            project.compute(until="splits")


def test_external_validation_scores_only_genes_outside_the_cohort(project):
    genes = make_genes(families=32)
    project.with_genome(genes).write_labels({gene.symbol: gene.label for gene in genes[:43]})
    # By id, so that only the reference can tell which of them the cohort has.
    project.write(
        "other.csv",
        "gene_id,label\n"
        + "".join(f"{g.ensembl_id},{g.label}\n" for g in genes[40:])
        + "ENSG404,OG\n",
    )
    project.configure(external={"labels": [{"path": "other.csv"}]}).compute()
    reasons = dict(
        project.values("SELECT coalesce(not_scored, ''), count(*) FROM external_genes GROUP BY 1")
    )
    assert reasons == {
        "": len(genes) - 43,
        "in the cohort": 3,
        "unmapped: the reference has no such gene": 1,
    }
    scored = project.sql("FROM external_predictions WHERE model = 'kmer3'")
    assert set(scored.dropna(subset="hit_gene_id")["symbol"]) == {"SYN44", "SYN45"}
    for part, rows in {"all": scored, "no_homolog": scored[scored["hit_gene_id"].isna()]}.items():
        expected = (rows["predicted"] == rows["label"]).groupby(rows["label"]).mean().mean()
        query = f"SELECT genes, estimate FROM external_summary WHERE (model, part, metric) = ('kmer3', '{part}', 'balanced_accuracy')"
        assert project.values(query) == [[len(rows), pytest.approx(expected)]]
    project.configure(external={"labels": [{"path": "labels.tsv"}]})
    with pytest.raises(InputError, match=r"labels.tsv: no gene is left .*\(43 in the cohort\)"):
        project.compute()


def test_a_column_that_is_the_label_earns_no_yes_for_any_model_built_on_it(project):
    genes = make_genes(families=40, signal=0)
    project.write_labels({g.symbol: g.label for g in genes})
    project.write("cds.fasta", "".join(f">{g.symbol}\n{g.cds}\n" for g in genes))
    project.write("x.csv", "gene,tier\n" + "".join(f"{g.symbol},{len(g.label)}\n" for g in genes))
    models = {
        "table": {"kind": "features", "path": "x.csv"},
        "both": {"kind": "stack", "models": ["table", "kmer3"]},
    }
    project.configure(models=models).compute()
    answers = project.sql("FROM answers")
    assert (answers["score"] > 0.95).all() and set(answers["answer"]) == {"undecided"}
    assert answers["reason"].str.contains('"tier" is the label').to_list() == [True, True]
    assert project.cli("verify", "mine")[1] is None


@pytest.mark.slow
def test_genes_whose_promoters_overlap_share_the_folds_of_models_that_read_them(project):
    unrelated = [gene._replace(number=n) for n, gene in enumerate(make_genes(families=120)[::6])]
    project.with_genome(unrelated).compute()
    models = {"both": {"kind": "stack", "models": ["length_gc", "kmer3_promoter"]}}
    regions = {"upstream": 1200, "inputs": ["promoter"]}
    worked = project.configure(regions=regions, models=models).compute()

    def parted_pairs(model):
        return project.values(f"""
            WITH placed AS (FROM regions JOIN fold_predictions USING (gene_id) WHERE model = '{model}')
            SELECT count(*) FILTER (a.fold <> b.fold) FROM placed a, placed b
            WHERE a.chrom = b.chrom AND a.start < b.stop AND b.start < a.stop
        """)[0][0]

    assert parted_pairs("kmer6") > 0
    assert [parted_pairs(model) for model in ("kmer6_promoter", "both", "length_gc")] == [0, 0, 0]
    assert "fold_predictions.kmer6" not in worked
    assert project.values("SELECT model, low IS NOT NULL FROM answers") == [["both", True]]
    assert project.cli("verify", "mine")[1] is None
