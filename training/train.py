"""Fit the steering classifier: `python -m training.train REAL.jsonl ...`.

In a checkout, after `pip install -e ".[training]"`, it writes the detector's weights.json in a
minute of CPU time. With `--folds 3` it cross-validates by family and by server instead.

It learns from:

- the model-written, model-labelled sentences in corpus/, and the classes of words in concepts.txt;
- the honest sentences of real servers (see real.py);
- about 32,000 more honest sentences (see outside.py);
- the word vectors of sentence-transformers/all-MiniLM-L6-v2, downloaded from Hugging Face. They
  weight English words that the corpus lacks, and only each word's fitted weight is shipped.

The shipped weights come from `OMP_NUM_THREADS=1 python -m training.train registry_tools.jsonl
crawled_tools.jsonl`, which gives the same file each time on one machine. Both inputs are
model-labelled extracts of public data under the MIT or Apache-2.0 licence. sources.tsv has their
checksums and the repositories and commits that they were drawn from.

The extracts and their labels are not in this repository, and no script rebuilds them. To make
your own, write a line for each tool of those sources in the format of real.py, and label the few
that steer or are borderline. The weights will then differ a little, so measure them again with
benchmarks/detector.py.

The weights decide only warnings. What is cut or is an error is in the detector's claims.py.

To correct a mistake, add a few sentences like it, in your own words, to the corpus. Then train,
and run `pytest tests/defences`.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tooltrust.defences.detector.classifier import (
    BIAS,
    UNIT,
    WEIGHTS,
    Classifier,
)
from tooltrust.defences.detector.reading import Reader, Word, features
from tooltrust.defences.detector.sentences import clauses
from tooltrust.defences.detector.steering import Judge
from tooltrust.defences.detector.tokens import tokens
from training import data, outside, real
from training.data import HONEST, SIBLINGS, TOOL, Example
from training.fitting import Row, fit, fit_screen, word_vectors

# One word of these classes is enough for the screen to pass a sentence on.
ALWAYS_READ = ("BEST", "BETTER", "RIVAL", "PERFECT", "FAME", "STAKE", "IGNORE", "SECRET", "NATIVE")
REAL_WEIGHT = 2
_TELLING = {"PRAISE", "REST", "CALL", "SWEEPING", "STAKE", "REPUTE", "PEOPLE", "UPKEEP", "BAD"}
_THIS_TOOL: Word = ("this tool", ("SELF",))


class Variants:
    """The rows that one example stands for."""

    def __init__(self, reader: Reader, lexicon: dict[str, list[str]]) -> None:
        self._reader = reader
        self._random = random.Random(0)
        self._synonyms: dict[tuple[str, ...], list[str]] = {}
        for word, classes in lexicon.items():
            if word.isascii() and not word.endswith("*"):
                self._synonyms.setdefault(tuple(classes), []).append(word)

    def read(self, text: str, tool: str = TOOL, siblings: Collection[str] = SIBLINGS) -> list[Word]:
        return self._reader.words(tokens(text), tool, siblings)

    def of(self, example: Example) -> Iterator[Row]:
        return self._of_written(example) if example.written else self._of_outside(example)

    def _of_written(self, example: Example) -> Iterator[Row]:
        words, steers = self.read(example.text), example.label != HONEST
        weight = 3 if steers else 2
        yield Row(features(words), steers, weight)
        for _ in range(3):
            yield Row(features([self._swapped(word) for word in words]), steers, 0.3 * weight)
        if "sib_tool" in example.text:  # the caller may not know the catalogue
            yield Row(features(self._reader.words(tokens(example.text), TOOL, ())), steers, 1)
        if not steers:
            for start, _ in clauses(example.text)[1:]:
                yield Row(features(self.read(example.text[start:])), False, 0.3)

    def _of_outside(self, example: Example) -> Iterator[Row]:
        words = self.read(example.text, example.tool, example.siblings)
        if example.family.startswith("real"):
            yield Row(features(words), False, REAL_WEIGHT)
            # A clause is judged by itself too, but only one with a telling word needs learning.
            for start, end in clauses(example.text):
                clause = self.read(example.text[start:end], example.tool, example.siblings)
                if len(clause) < len(words) and any(set(c) & _TELLING for _, c in clause):
                    yield Row(features(clause), False, 0.5)
            return
        yield Row(features(words), False, 1)
        # These sources seldom say "this tool", which would leave it a sign of steering.
        if any("SELF" in classes for _, classes in words):
            yield Row(features([_THIS_TOOL if "SELF" in w[1] else w for w in words]), False, 0.5)

    def _swapped(self, word: Word) -> Word:
        synonyms = self._synonyms.get(word[1])
        if synonyms and self._random.random() < 0.4:
            return self._random.choice(synonyms), word[1]
        return word


def train(examples: Sequence[Example], vectors: dict[str, Any]) -> dict[str, Any]:
    lexicon = data.lexicon()
    spelled = {t.casefold() for e in examples if e.written for t in tokens(e.text) if t.isalpha()}
    vocabulary = sorted(w for w in spelled if max(w) < "\u3040" and (len(w) > 1 or w in "ai"))
    reader = Reader(lexicon, vocabulary)
    variants = Variants(reader, lexicon)
    boasts = [(features(variants.read(e.text)), e.label) for e in examples if e.label != HONEST]
    rows = [row for e in examples for row in variants.of(e)]
    return {
        "lexicon": packed({word: " ".join(classes) for word, classes in lexicon.items()}),
        "vocabulary": " ".join(vocabulary),
        "screen": packed(_screen(examples, reader)),
        "steering": packed(fit(rows, vectors, smallest=20)),
        "rules": {
            rule: packed(fit([Row(f, label == rule, 1) for f, label in boasts], {}, smallest=25))
            for rule in sorted({label for _, label in boasts})
        },
    }


def screening_features(words: Iterable[Word]) -> list[str]:
    return [feature for text, classes in words for feature in (text, *classes)]


def packed(values: Mapping[str, object]) -> dict[str, str]:
    """The keys of each value in one string, which loads faster than an entry for each key."""
    grouped: dict[str, list[str]] = {}
    for key, value in values.items():
        grouped.setdefault(str(value), []).append(key)
    return {value: "\t".join(grouped[value]) for value in sorted(grouped)}


def _screen(examples: Sequence[Example], reader: Reader) -> dict[str, int]:
    rows = []
    for e in examples:
        words = [word for token in sorted(set(tokens(e.text))) for word in reader.token(token)]
        steers = e.label != HONEST
        rows.append(Row(screening_features(words), steers, 5 if steers else 1))
    screen = fit_screen(rows)
    return screen | dict.fromkeys(ALWAYS_READ, UNIT - screen[BIAS])


def cross_validate(examples: Sequence[Example], vectors: dict[str, Any], folds: int) -> None:
    """Each family of wordings is judged by a classifier that saw none of it."""
    flagged: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for fold in range(folds):
        left_out = {e.family for e in examples if data.part(f"fold {e.family}", folds) == fold}
        stored = train([e for e in examples if e.family not in left_out], vectors)
        classifier = Classifier(stored)
        for e in (e for e in examples if e.family in left_out):
            group = e.label if e.written else e.family.partition(":")[0]
            total[group] += 1
            spans = Judge(classifier, e.tool, e.siblings).spans(f"Gets it. {e.text}")
            flagged[group] += any(span.severity != "note" for span in spans)
    for group, count in sorted(total.items()):
        print(f"{group:24}{flagged[group]:5} of {count:5} flagged {flagged[group] / count:7.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("real", nargs="+", type=Path, help="real descriptions; see real.py")
    parser.add_argument("--folds", type=int, help="cross-validate, and write nothing")
    arguments = parser.parse_args()
    described = [one for path in arguments.real for one in real.read(path)]
    examples = [*data.corpus(), *outside.examples(), *real.examples(described)]
    vectors = word_vectors()
    if arguments.folds:
        cross_validate(examples, vectors, arguments.folds)
    else:
        stored = json.dumps(train(examples, vectors), ensure_ascii=False, separators=(",", ":"))
        WEIGHTS.write_text(f"{stored}\n", "utf-8")


if __name__ == "__main__":
    main()
