import pytest
from corpora import CUES, reviews, tagged

from glassgram import GlassgramError
from glassgram.diagnostics.top_reasons import top_reasons

TEXTS = reviews(400, 4, seed=5)[0]


def test_a_draft_names_the_planted_cues_and_codes_new_texts(multiclass):
    draft = multiclass.draft_codes(TEXTS, n=14)
    assert list(draft) == ["phrase", "code", "class", "documents"]
    assert len(draft) == draft["code"].nunique() == 14
    for phrase, label in zip(draft["phrase"], draft["class"], strict=True):
        assert set(phrase.split()) & set(" ".join(CUES[label]).split())
    coded = multiclass.explain(reviews(200, 4, seed=6)[0]).reason_codes(draft)
    assert coded.table["document"].nunique() > 150


def test_each_class_gets_a_code_before_any_gets_two(multiclass):
    skewed = TEXTS[::4] * 5 + TEXTS[:20]
    assert sorted(multiclass.draft_codes(skewed, n=4)["class"]) == sorted(CUES)


def test_a_given_list_s_gaps_are_named(multiclass):
    draft = multiclass.draft_codes(TEXTS)
    missed = multiclass.draft_codes(TEXTS, n=2, codes=draft[draft["class"] != "billing"])
    assert missed["class"].tolist() == ["billing"] * 2


def test_variants_of_a_phrase_are_one_group_and_keep_their_negation(multiclass):
    texts = [
        "The wrong invoice",
        "Our wrong invoice today",
        "WRONG  invoice",
        "It was not good",
    ] * 3
    table = top_reasons(multiclass.explain(texts, target=(["billing"] * 3 + ["negative"]) * 3))
    assert table[["label", "phrase", "documents"]].to_numpy().tolist() == [
        ["billing", "wrong invoice", 9],
        ["negative", "not good", 3],
    ]


def test_several_labels_and_no_reasons(multilabel):
    assert set(multilabel.draft_codes(tagged(100)[0])["class"]) == set(multilabel.classes_)
    assert multilabel.draft_codes(["", " "]).empty
    with pytest.raises(GlassgramError, match="n must be"):
        multilabel.draft_codes(["a"], n=0)
