"""The report in a real browser, from a local file."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.report.pages import number

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]

pytestmark = pytest.mark.skipif(BROWSER is None, reason="Chromium is not installed")


def opened(page, width, folder):
    """A frame sets the width, because a headless window cannot be as narrow as a phone."""
    host = folder / "host.html"
    host.write_text(
        f"<meta charset=utf-8><script>{Path(__file__).with_name('probe.js').read_text()}</script>"
        f'<iframe width={width} height=800 onload="probe(this.contentWindow)" '
        f'srcdoc="{html.escape(page.html)}"></iframe>',
        encoding="utf-8",
    )
    command = [BROWSER, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    done = subprocess.run([*command, host.as_uri()], capture_output=True, check=True, timeout=180)
    return json.loads(html.unescape(re.search("<body>(.*)</body>", done.stdout.decode(), re.S)[1]))


@pytest.mark.parametrize(("study", "width"), [("binary", 1280), ("survival", 360)])
def test_the_page_draws_fits_and_sorts(study, width, request, tmp_path):
    page = request.getfixturevalue(study)
    seen = opened(page, width, tmp_path)
    assert len(seen["figureHeights"]) == len(page.figures) and min(seen["figureHeights"]) > 80
    assert seen["clipped"] == [] and seen["overflow"] == 0
    assert seen["requests"] == [] and not seen["injected"]
    assert seen["foldedInPrint"] == 0
    assert seen["answerHeight"] < (720 if width > 1000 else 1400)
    ranking = page.table("The methods")
    counts = sorted((row["Genes to measure"] for row in ranking.values()), key=number)
    assert seen["names"] == sorted(ranking, key=str.lower)
    assert seen["ascending"] == counts and seen["descending"] == counts[::-1]
