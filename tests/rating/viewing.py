"""Case c1's code, through the same calls as the browser."""

import re

from reviewbench.rating.code.case_overview import CaseRequest, case_overview, find_place
from reviewbench.rating.code.code_listing import ListingRequest, list_code
from reviewbench.rating.code.code_search import SearchRequest, search_code
from tests.support import cli


def freeze(study, repository, *options):
    cli("case", study.folder, "--repo", repository.folder, "--base", "HEAD~", "--head", "HEAD", "--id", "c1", *options)
    return study


class Viewer:
    def __init__(self, study):
        self.study = study
        self.case, _ = find_place(study, "c1", None, None, None, "RIGHT")

    def files(self):
        return [file.path for file in case_overview(self.study, CaseRequest(case=self.case)).files]

    def text(self, path, view="head"):
        rows = list_code(self.study, ListingRequest(case=self.case, path=path, view=view)).rows
        return None if rows is None else re.sub("<[^>]*>", "", "\n".join(row.html for row in rows))

    def search(self, text, revision="head"):
        found = search_code(self.study, SearchRequest(case=self.case, text=text, revision=revision))
        return [hit.path for hit in found.hits]
