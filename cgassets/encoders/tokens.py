"""Turn windows into an encoder's tokens, and check that nothing was lost on the way."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from cgassets.core.errors import InputError
from cgassets.encoders.codons import CODON
from cgassets.encoders.loading import T5_TYPES, read_config, read_tokenizer

# These number their positions from just after the padding id.
OFFSET_POSITIONS = ("esm", "roberta", "xlm-roberta", "roberta-prelayernorm", "mpnet", "longformer")
WORD_MARKS = re.compile(r"^(##|▁|Ġ)")
ONLY_IN_PROTEINS = "EFILPQ"
WINDOWS_AT_ONCE = 1000
# What stands in for a letter of IUPAC's that a vocabulary lacks: the first of these that it has.
RESIDUE_STAND_INS = {"J": "XL", "B": "XD", "Z": "XE", "U": "XC", "O": "XK"}
BASE_STAND_INS = {"U": "T", **dict.fromkeys("RYSWKMBDHV", "N")}
# ProtBert's and ProtT5's letters, in order. Both were trained with X in place of the rare ones.
PROTTRANS_VOCABULARIES = ("LAGVESIKRDTPNQFYMHCWXUBZO", "▁" + "▁".join("ALGVSREDTIPKFQNYMHWCXBOUZ"))
# T5 has no limit and ProtTrans's other encoders claim 40,000 positions, but none was trained on
# such lengths, and attention's cost grows with the square.
TYPES_THAT_OVERCLAIM = (*T5_TYPES, "bert", "albert", "electra")
WINDOW_WITHOUT_A_LIMIT = 1022
# Tokens that name a task, and that these encoders were trained to find before every sequence.
TASK_PREFIXES = {"<AA2fold>": "ProstT5", "[NLU]": "Ankh 3"}

Faults = dict[str, dict[str, str]]


class Tokenizer:
    """The tokenizer in an encoder's folder. `stride` is the model's key of that name."""

    def __init__(self, folder: Path, stride: int | None = None) -> None:
        config, self._stock = read_config(folder), read_tokenizer(folder)
        self.folder = folder
        self._vocabulary: dict[str, int] = self._stock.get_vocab()
        for prefix, family in TASK_PREFIXES.items():
            if prefix in self._vocabulary:
                raise InputError(
                    f"{folder}: like {family}, this encoder expects {prefix} before each sequence, "
                    "and cgassets adds no prefix. Use another encoder, or compute its vectors "
                    'elsewhere and give them to a model of kind = "features".'
                )
        # ProtT5 has each letter only with the mark of a word's start.
        self._words = {w.removeprefix("▁") for w in self._vocabulary if re.fullmatch("▁?[A-Z]+", w)}
        sizes = set(map(len, self._words))
        # Nucleotide Transformer reads 6-mers end to end, and single letters where those do not fit.
        longest = max(sizes, default=1)
        has_all = sum(len(word) == longest for word in self._words) == 4**longest
        self._block = longest if sizes == {1, longest} and longest > CODON and has_all else 1
        # Words of one size are k-mers or single letters, which most tokenizers want spaced out.
        if sizes == {1, CODON}:  # codons, beside a few letters such as N
            sizes = {CODON}
        self.k = sizes.pop() if len(sizes) == 1 else None
        if self.k == CODON and stride is None:
            raise InputError(
                f"{folder}: its vocabulary of 3-mers does not say how it reads them. Give the "
                "model stride = 3 if they are codons, or stride = 1 if they overlap, as in DNABERT."
            )
        if stride == CODON and self.k != CODON:
            raise InputError(f"{folder}: its words are not codons. Remove the model's stride.")
        self.stride = stride or 1
        # ESM-C and Ankh split letters by themselves, and would read each space as a token.
        reads_spaces = self.k == 1 and len(self._stock.tokenize("A A")) > 2
        self._separator = "" if reads_spaces else " "
        uracil, thymine = (base * (self.k or 1) in self._words for base in "UT")
        self._respelling = str.maketrans(
            self._stand_ins() | ({"T": "U"} if uracil and not thymine else {})
        )
        offset = (config.pad_token_id or 0) + 1 if config.model_type in OFFSET_POSITIONS else 0
        self.positions: int = getattr(config, "max_position_embeddings", 512) - offset
        if config.model_type in T5_TYPES:  # its positions are relative
            self.positions = sys.maxsize
        self._is_unbounded = config.model_type in TYPES_THAT_OVERCLAIM and self.positions >= 40_000
        self.specials: int = self._stock.num_special_tokens_to_add()

    @property
    def longest_window(self) -> int:
        """The default window: the most letters that fit, if none is ambiguous."""
        if self._block == 1:
            return self.sure_window
        # All but the last few tokens hold a block. Those hold what is left over, a letter each.
        return (self.sure_window - self._block + 2) * self._block + self._block - 2

    @property
    def sure_window(self) -> int:
        """The most letters that surely fit: a token per stride, and perhaps one for the start."""
        if self._is_unbounded:
            return WINDOW_WITHOUT_A_LIMIT * self.stride
        marks = 0 if self.k else max(0, len(self._stock.tokenize("A")) - 1)
        return (self.positions - self.specials - marks) * self.stride

    @property
    def reads_proteins(self) -> bool:
        """Whether the vocabulary is one of amino acids rather than of bases."""
        if self.k:
            return all(letter * self.k in self._words for letter in ONLY_IN_PROTEINS)
        words = self._ordinary_words()
        # A subword tokenizer may know every letter, but it has merged only those that it met.
        if merged := [word for word in words if re.fullmatch("[A-Z]{2,}", word)]:
            return sum(set(word) <= set("ACGTUN") for word in merged) < len(merged) / 2
        return words >= set(ONLY_IN_PROTEINS)

    def _ordinary_words(self) -> set[str]:
        """Return the words that are not special tokens, upper-cased and without their marks."""
        ordinary = self._vocabulary.keys() - set(self._stock.all_special_tokens)
        return {WORD_MARKS.sub("", word).upper() for word in ordinary}

    def _stand_ins(self) -> dict[str, str]:
        """Return the letter that is read in place of each rare one that the vocabulary lacks."""
        letters = set("".join(filter(str.isalpha, self._ordinary_words())))
        in_order = sorted(self._vocabulary, key=self._vocabulary.__getitem__)
        if "".join(word for word in in_order if word[-1:].isupper()) in PROTTRANS_VOCABULARIES:
            letters -= set(RESIDUE_STAND_INS)
        choices = RESIDUE_STAND_INS if self.reads_proteins else BASE_STAND_INS
        return {
            rare: known[0]
            for rare, others in choices.items()
            if rare not in letters and (known := [other for other in others if other in letters])
        }

    def require_alphabet(self, input: str) -> None:
        """Raise an InputError unless the encoder was made for this input.

        A, C, G and T are amino acids too, so a protein encoder would quietly read DNA.
        """
        if self.stride == CODON and input != "cds":
            raise InputError(
                f'{self.folder}: stride = 3 reads codons, and input = "{input}" has no reading '
                'frame. Set input = "cds".'
            )
        if input == "dna" and self.reads_proteins:
            raise InputError(
                f'{self.folder}: this encoder reads proteins, but the model has input = "dna", '
                "which is not translated. Use an encoder of DNA or RNA."
            )
        if (input == "protein") != self.reads_proteins:
            reads, advice = ("DNA", "cds") if input == "protein" else ("proteins", "protein")
            raise InputError(
                f'{self.folder}: this encoder reads {reads}, but the model has input = "{input}". '
                f'Set input = "{advice}".'
            )

    def words(self, text: str) -> list[str]:
        """Return a window's k-mers as the vocabulary spells them, or else the whole window."""
        k = self.k or len(text)
        spelled = text.translate(self._respelling)
        return [spelled[start : start + k] for start in range(0, len(text) - k + 1, self.stride)]

    def encode(self, texts: list[str]) -> pd.DataFrame:
        """Return a row per window, with ids, real_start and real_stop as in `tokens`."""
        rows = []
        for first in range(0, len(texts), WINDOWS_AT_ONCE):
            some = texts[first : first + WINDOWS_AT_ONCE]
            spaced = [self._separator.join(self.words(text)) for text in some]
            encoded = self._stock(
                spaced, truncation=False, padding=False, return_special_tokens_mask=True
            )
            for ids, special in zip(
                encoded["input_ids"], encoded["special_tokens_mask"], strict=True
            ):
                start = special.index(0) if 0 in special else 0
                rows.append((np.array(ids, dtype=np.int32), start, start + special.count(0)))
        return pd.DataFrame(rows, columns=["ids", "real_start", "real_stop"])

    def faults(self, tokens: pd.DataFrame, texts: list[str]) -> Faults:
        """Return, by tokenization check and gene, what is wrong with its first window that fails.

        `tokens` has rows of that table, and `texts` their letters.
        """
        faults: Faults = defaultdict(dict)
        spelling = {number: WORD_MARKS.sub("", word) for word, number in self._vocabulary.items()}
        unknown = self._stock.unk_token_id
        windows = tokens[["gene_id", "start", "ids", "real_start", "real_stop"]].itertuples(
            index=False
        )
        for (gene, start, ids, real_start, real_stop), text in zip(windows, texts, strict=True):
            real, expected = ids[real_start:real_stop].tolist(), self.words(text)
            read = [spelling.get(number, "") for number in real]
            count = len(expected) if self.k else len(real)
            where = f"{self.folder}: the window of {gene} at {start}"
            if unknown in real:
                faults["no_unknown_tokens"].setdefault(
                    gene,
                    f"{where} has {real.count(unknown)} unknown token(s). Its letters, or their "
                    "case after the tokenizer's do_lower_case, are not in the vocabulary.",
                )
            if (read if self.k else ["".join(read).upper()]) != expected:
                faults["token_identities"].setdefault(
                    gene, f"{where} is not what its tokens spell."
                )
            if start % self.stride or len(text) % self.stride:
                faults["token_identities"].setdefault(gene, f"{where} cuts through a codon.")
            if not real or len(ids) != count + self.specials:
                faults["encoded_length"].setdefault(
                    gene,
                    f"{where} has {len(ids)} tokens for its {len(text)} letters, where "
                    f"{max(count, 1) + self.specials} are needed.",
                )
            if len(ids) > self.positions:
                faults["no_truncation"].setdefault(
                    gene,
                    f"{where} has {len(ids)} tokens, and the encoder holds {self.positions}. "
                    "Lower the model's window.",
                )
        return faults
