"""A small change with a planted bug, in Python and in JavaScript, so that a linter of either can find it."""

from pathlib import Path

from reviewbench.intake.changes.commit_range import read_range
from reviewbench.runner.briefing.brief import Brief
from reviewbench.runner.briefing.withholding import Withholding
from reviewbench.support.git import new_repository

PLANTED = {("cart.py", 7), ("cart.js", 8)}
"""A misspelt name, and a comparison that is never true."""

_BEFORE = {
    "cart.py": "def total(prices):\n    return sum(prices)\n",
    "cart.js": "export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}\n",
}
_ADDED = {
    "cart.py": """

def discounted(prices: list[float], percent: float) -> float:
    amount = total(prices)
    return amount - amuont * percent / 100
""",
    "cart.js": """
export function discounted(prices, percent) {
  const amount = total(prices);
  const share = Number(percent) / 100;
  return share === NaN ? amount : amount - amount * share;
}
""",
}


def trial_brief(folder: Path) -> Brief:
    """Makes the change's repository in `folder`."""
    git = new_repository(folder)
    for part in (_BEFORE, _ADDED):
        for path, text in part.items():
            with (folder / path).open("ab") as file:
                file.write(text.encode())
        git.run("add", ".")
        git.run("commit", "-qm", "Review")
    change = read_range(git, "HEAD~", "HEAD").values
    title = "Add a discount to the cart"
    return Brief(
        case_id=0,
        case="trial",
        url=None,
        base=change["base"],
        head=change["head"],
        repository=str(folder),
        diff=change["diff"],
        documents={"title": title, "context": title, "contract": "", "policy": "", "prior_comments": ""},
        withholding=Withholding([], []),
    )
