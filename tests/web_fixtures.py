"""The command as a server, and Chromium on its page."""

import os
import shutil
import subprocess
import sysconfig
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
WORKED = [EXAMPLES / "worked.csv", "--target", "y", "-k", "3", "--scale", "none"]
COMMAND = os.environ.get("VICINI_COMMAND") or Path(sysconfig.get_path("scripts")) / "vicini"

MARKUP = "</script><img src=x onerror=alert(1)><!--"
MARKUP_TABLE = f"<i>size</i>,{MARKUP},<b>y</b>\n" + "".join(
    f"{row * 7 % 31}.5,{MARKUP if row % 2 else '<u>plain</u>'},{row * 3}.25\n" for row in range(30)
)


def vicini(*arguments, check=True):
    return subprocess.run([COMMAND, *arguments], capture_output=True, encoding="utf-8", check=check)


@contextmanager
def listening(*arguments, **options):
    """The process and its URL."""
    command = [COMMAND, *arguments, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process, process.stdout.readline().split()[2]
        finally:
            process.kill()


def settle(page):
    """Waits until every reply has come and been drawn."""
    page.locator("body[data-busy=false]").wait_for()
    page.evaluate("new Promise(requestAnimationFrame)")


@pytest.fixture(scope="session")
def chromium():
    path = shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="session")
def playground_url():
    with listening("explore", "--no-open") as (_, url):
        yield url


@pytest.fixture
def explore():
    """Starts a server of the test's own, and gives its URL."""
    with ExitStack() as servers:
        yield lambda *source: servers.enter_context(listening("explore", "--no-open", *source))[1]


@pytest.fixture
def visit(chromium):
    """Opens a URL. The test fails on any console error, dialog, or request that goes elsewhere."""
    faults, contexts = [], []

    def open_page(url, *, refusals=False, **options):
        def on_console(message):
            is_expected = refusals and "status of 4" in message.text
            if message.type == "error" and not is_expected:
                faults.append(message.text)

        def on_request(request):
            if url.split("#")[0] not in request.url:
                faults.append(f"a request for {request.url}")

        contexts.append(
            chromium.new_context(**{"viewport": {"width": 1280, "height": 900}} | options)
        )
        page = contexts[-1].new_page()
        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        if url.startswith("http"):
            settle(page)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
