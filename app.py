"""Navigation by role. `reviewbench serve` runs it; each page checks the role again."""

import streamlit as st

from reviewbench.domain.vocabulary import Role
from reviewbench.rating.rubric.review_scoring import kinds_of_work
from reviewbench.support.bundled import bundled
from reviewbench.web.panels.styling import dress_page
from reviewbench.web.visit import Visit, require

RATING = {"rate": "Rate", "match": "Match", "resolve": "Resolve", "blinding": "Blinding check"}
SCORING = {"score": "Score reviews"}
LEADING = {"progress": "Progress", "upload": "Upload", "defects": "Known defects", "agreement": "Agreement"}
BY_ARM = {"results": "Results", "coverage": "Coverage", "export": "Export"}


def pages_for(visit: Visit) -> dict[str, str]:
    """Titles by address. A person's link leads to the first."""
    rates_claims, scores_reviews = kinds_of_work(visit.store)
    titles = LEADING | BY_ARM if visit.person.role == Role.LEAD else {}
    return titles | (RATING if rates_claims else {}) | (SCORING if scores_reviews else {})


def navigate() -> None:
    dress_page()
    titles = pages_for(require())
    pages = [st.Page(bundled("pages") / f"{name}.py", title=title) for name, title in titles.items()]
    # The default page has no address of its own, so a hidden one takes that place and forwards.
    home = st.Page(lambda: st.switch_page(pages[0]), title="ReviewBench", default=True, visibility="hidden")
    st.navigation([home, *pages], position="top").run()
