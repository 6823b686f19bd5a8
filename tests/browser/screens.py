"""A small study with code, and the steps that people take on its screens."""

import subprocess

from playwright.sync_api import expect

from tests.support import cli, finding

ARMS = ("zephyrix", "quillbot9")
BEFORE = "".join(f"def step_{number}(rows):\n    return rows\n\n" for number in range(40))
AFTER = BEFORE.replace("def step_30(rows):\n    return rows", "def step_30(rows):\n    return open(rows).read()[1:]")

LEAK = "The file opened here is never closed."
LEAK_AGAIN = "The file opened here is never closed, so its handle leaks."
SKIPS = "Slicing drops the first character of every upload."
IMAGINED = "Concurrent callers deadlock on the shared mutex."


def git_case(study, repository):
    """Freeze case c1, which changes line 92 of steps.py. An unchanged file calls it."""

    def commit(files):
        for name, text in files.items():
            (repository / name).write_text(text)
        for command in (["add", "."], ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm."]):
            subprocess.run(["git", "-C", repository, *command], check=True)

    subprocess.run(["git", "init", "-q", repository], check=True)
    commit({"steps.py": BEFORE, "caller.py": "from steps import step_30\n\nstep_30('<b>upload</b>')\n"})
    commit({"steps.py": AFTER})
    contract = repository.with_name("contract.txt")
    contract.write_text("Uploads are returned whole.")
    revisions = ["--repo", repository, "--base", "HEAD~", "--head", "HEAD"]
    described = ["--title", "Read uploads", "--contract", contract, "--reproduce", "pytest -k handle_count"]
    cli("case", study.folder, *revisions, "--id", "c1", *described, "--url", "https://github.com/o/r/pull/4242")


def two_arm_study(make_study, add_tables, repository, protocol=""):
    """One arm finds the leak and the slice. The other finds the leak, signs it, and imagines a deadlock."""
    study = make_study(2, f'baseline = "{ARMS[0]}"\n{protocol}')
    git_case(study, repository)
    rows = [
        (ARMS[0], LEAK),
        (ARMS[0], SKIPS),
        (ARMS[1], f"**{ARMS[1]}**: {LEAK_AGAIN}"),
        (ARMS[1], IMAGINED),
    ]
    add_tables(
        study,
        findings=[
            finding(f"secret-id-{number}", text, arm=arm, path="steps.py", line=92, arm_severity="secret-severity")
            for number, (arm, text) in enumerate(rows)
        ],
        references=[{"case": "c1", "reference": "r1", "text": "The first character of an upload is dropped."}],
    )
    return study


def claim(page):
    return page.get_by_test_id("claim")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator(".save-state")).to_have_text("✓ Saved")


def out_of_cards(page):
    expect(page.get_by_text("No cards for you right now")).to_be_visible()


def go_to(page, title):
    page.locator("header").get_by_role("link", name=title).click()


def rate_cards(page, count, keys_for, note=None):
    for _ in range(count):
        text = claim(page).inner_text()
        if note:
            page.get_by_label("Evidence").fill(note)
            press(page, "Escape")
        press(page, *keys_for(text))
    saved(page)


def match_case(page):
    """Accept the proposed merge, keep near misses apart, and link the likeliest concern to the reference."""
    go_to(page, "Match")
    expect(page.get_by_text("1 case to match")).to_be_visible()
    press(page, "Enter")
    expect(page.get_by_text("Do these all make the same claim?")).to_be_visible()
    while not page.get_by_text("Which concerns describe this known defect?").is_visible():
        press(page, "Enter")
    expect(page.locator(".tick").first).to_contain_text(SKIPS)
    expect(page.get_by_text("pytest -k handle_count")).to_be_visible()
    press(page, "1", "Enter")
    expect(page.get_by_text("This case has 3 concerns")).to_be_visible()
    press(page, "Enter")
    expect(page.get_by_text("✓ Saved.")).to_be_visible()
