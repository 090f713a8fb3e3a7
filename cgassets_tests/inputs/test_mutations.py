"""Variants that are written as mutations. The sequences are made up."""

import pytest

from cgassets.commands.survey import Flags, survey
from cgassets.core.errors import InputError
from cgassets.inputs.labels.audit import audit


@pytest.fixture
def read(tmp_path):
    def read(cells, wild_type="MKTAYIHQ", **flags):
        (tmp_path / "wt.fa").write_text(f">wt\n{wild_type}\n")
        (tmp_path / "a.csv").write_text(
            "mutant,y\n" + "".join(f'"{c}",{n}.5\n' for n, c in enumerate(cells))
        )
        flags = Flags(wild_type=tmp_path / "wt.fa", target="number", **flags)
        return survey([tmp_path / "a.csv"], flags).tables

    return read


def test_each_notation_gives_its_sequence(read):
    cells = ["K2A", "K2A:T3C", "p.[Lys2Ala;Gln8Trp]", "M1G,Y5F", "WT", "T3="]
    assert list(read(cells)[0]["sequence"]) == ["MATAYIHQ", "MACAYIHQ", "MATAYIHW", "GKTAFIHQ", "MKTAYIHQ", "MKTAYIHQ"]  # fmt: skip
    assert list(read(["c.2C>T", "A1G"], "ACGTACGT")[0]["sequence"]) == ["ATGTACGT", "GCGTACGT"]


def test_insertions_deletions_and_stops_are_set_aside_by_name(read):
    cohort = audit(*read(["K2A", "T3C", "K2*", "p.Thr3del", "K2_T3insG"])).set_index("gene_id")
    lost = cohort.loc[["K2*", "p.Thr3del", "K2_T3insG"], "reason"].str.partition(",")[0]
    assert list(lost) == ["a stop codon", *["an insertion or deletion"] * 2]


def test_a_mutation_that_does_not_fit_names_its_row_and_the_offset(read):
    shifted = ["K12A", "T13C", "Y15F", "Q18W"]
    with pytest.raises(InputError, match=r'line 2: "K12A".*--first-position 11'):
        read(shifted)
    assert read(shifted, first_position=11)[0]["sequence"][0] == "MATAYIHQ"
    with pytest.raises(InputError, match=r'line 4: "W5F" .* has Y there. Fix the row'):
        read(["K2A", "T3C", "W5F"])
