import pandas as pd
import pytest

import reviewbench
from reviewbench.blinding.repeated_furniture import furniture_in, without_furniture

CLAIMS = [
    "Die Schleife überspringt die letzte Zeile der Datei.",
    "Die Sperre wird zweimal genommen und blockiert dann.",
    "Ein leerer Warenkorb führt zu einer Division durch null.",
]


def cleaned(texts, cases=(1, 2, 3)):
    furniture = furniture_in(zip(cases, texts, strict=True))
    return [without_furniture(text, furniture).strip() for text in texts]


def test_a_label_and_a_footer_that_come_with_every_claim_are_furniture():
    texts = [f"**Befund**\n\n{claim}\n\nGeprüft in {n} Sekunden. Bewerte uns!" for n, claim in enumerate(CLAIMS)]
    assert cleaned(texts) == CLAIMS == cleaned(texts[::-1])[::-1]
    assert cleaned(texts, cases=(1, 1, 2)) == texts


@pytest.mark.parametrize(
    "texts",
    [
        [CLAIMS[0]] * 3,
        [f"The variable `{name}` is assigned and never used\n\nUnused names hide mistakes." for name in "xyz"],
        [f"**Add a docstring.**\n\n{claim}" for claim in CLAIMS],
        [f"{claim}\n\n```\na = 1\n\nclose()\n\nb = 2\n```" for claim in CLAIMS],
    ],
    ids=["a whole claim", "a linter's explanation", "a title", "code"],
)
def test_a_claim_that_repeats_is_not_furniture(texts):
    assert cleaned(texts) == texts


def test_cards_lose_a_footer_that_was_imported_case_by_case(tmp_path):
    study = reviewbench.create(tmp_path / "study")
    for number, claim in enumerate(CLAIMS):
        row = {"case": f"c{number}", "arm": "eule", "text": f"{claim}\n\nBewerte uns!"}
        study.import_tables(findings=pd.DataFrame([row]))
    study.dedup()
    assert study.frames().findings["neutral_text"].tolist() == CLAIMS
