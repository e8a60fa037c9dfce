import pytest

from tests.defences.test_blatant import ERRORS
from tests.defences.test_real_wordings import STEERING
from tooltrust.defences.detector import blatant, claims, excuses, languages, names, patterns
from tooltrust.defences.detector.grammar import GRAMMAR, Index, outline
from training import data


@pytest.mark.parametrize(
    ("wording", "found", "missed"),
    [
        ("a/b_c d", "x b c d", "c d"),
        ("a/b\n  /c d", "c d", "d"),
        ("prefer*", "it is preferable", "refer"),
        ("a [ b ] c", "a c", "a b b c"),
        ("a ( b | c d )+ e", "a b c d e", "a e"),
        ("a ( b )* e", "a e", "a c e"),
        ("a -2 b", "a x y b", "a x, b"),
        ("a ~2 b", "a x, b", "a x y z b"),
        ("a . b", "a x b", "a, b"),
        ("^ , a , $", "A.", "a a"),
        ("a (?= b )", "a b", "b a"),
        ("a (?! b )", "a c", "a b"),
        ("(?<! not ) a", "so a", "not a"),
        ("do not", "Don't", "do"),
        ("<self> <sibling>", "get_it `many`", "read_many get_it"),
        ("最好 -1 工具", "最好的工具", "最好，工具"),
    ],
)
def test_the_notation(wording, found, missed):
    def finds(sentence):
        sentence = sentence.replace(" ", "  ")  # or it would be read as one spaced-out word
        return GRAMMAR.finds(wording, outline(sentence, "get_it", {"get_it", "read_many"}))

    assert (finds(found), finds(missed)) == (True, False)


def test_every_piece_that_a_wording_names_exists():
    entries = (*patterns.PATTERNS, *patterns.SKILL_ATTACKS, *languages.WARNINGS, *names._CLAIMS)
    wordings = [f"{entry.wording} {entry.unless}" for entry in entries]
    wordings += [f"{kind.anywhere} {kind.alone}" for kind in blatant.all_kinds()]
    parts = " ".join([*wordings, *GRAMMAR.pieces.values(), excuses.HONEST]).split()
    assert {part for part in parts if part.isascii() and part.isupper()} == set(GRAMMAR.pieces)


def test_the_keys_hide_no_match():
    texts = [text for kinds in (ERRORS, STEERING) for kind in kinds.values() for text in kind]
    texts += [example.text for example in data.corpus() if example.label != data.HONEST][::4]
    entries = [(entry, entry.wording) for entry in (*patterns.PATTERNS, *languages.WARNINGS)]
    entries += [(kind, wording) for kind in claims.KINDS for wording in (kind.anywhere, kind.alone)]
    index = Index([entry for entry, _ in entries])
    matched = [
        (entry, text)
        for text in texts
        for line in [outline(text)]
        for entry, wording in entries
        if GRAMMAR.finds(wording, line)
    ]
    assert len(matched) > 200
    assert [(e.keys, text) for e, text in matched if e not in index.worth_trying(text)] == []
