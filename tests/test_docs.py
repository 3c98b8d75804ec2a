"""The manual's examples run, and its links lead somewhere. Its Rust examples are doctests."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from web_fixtures import COMMAND, EXAMPLES

ROOT = Path(__file__).parents[1]
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", EXAMPLES / "README.md", *DOCS]
BLOCK = re.compile(r"^```([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These run until they are stopped, and have tests of their own.
SERVERS = {"explore", "serve"}


def name(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in found if language in languages]


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def commands(page):
    """The arguments of each `vicini` command, and the output that the page shows for it."""
    for language, code in blocks(page, "sh", "console"):
        start = r"^\$ " if language == "console" else "^"
        for entry in re.split(start, code.replace("\\\n", ""), flags=re.MULTILINE):
            line, _, shown = entry.partition("\n")
            if found := re.match(r"(?:vicini|cargo run --release --) (.*)", line):
                arguments = shlex.split(found[1], comments=True)
                if arguments[0] not in SERVERS:
                    yield arguments, shown


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def run(tmp_path):
    """Runs a command in an empty folder but for the examples, and gives its output."""
    shutil.copytree(EXAMPLES, tmp_path / "examples")

    def output(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        return done.stdout

    return output


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=name)
def test_the_commands_run_and_print_what_is_shown(page, run):
    for arguments, shown in commands(page):
        printed = run(COMMAND, *arguments)
        assert printed == shown or not shown, arguments


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=name)
def test_the_python_runs_as_one_script(page, run, tmp_path):
    script = "\n".join(code for _, code in blocks(page, "python"))
    (tmp_path / "page.py").write_text(script, encoding="utf-8")
    run(sys.executable, "-X", "utf8", "page.py")


def test_only_pages_that_are_doctests_hold_rust():
    assert {name(page) for page in PAGES if blocks(page, "rust")} <= {"README.md", "docs/rust.md"}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [name(page) for page in DOCS if f"({name(page)})" not in readme] == []
