"""The HTML report in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest

from tests.access.helpers import step
from tests.support import run, write_lines

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = ["<script>", "<img src=x onerror=alert()>", '"><b>']

# The report allows no script but its own, so it is operated from a page around it.
DRIVER = """<iframe src="report.html"></iframe><pre></pre><script>
addEventListener("load", () => {
  const page = frames[0].document, form = page.forms[0];
  const visible = (selector) => [...page.querySelectorAll(selector)]
    .filter((element) => element.offsetParent).map((element) => element.firstChild.textContent);
  const after = (settings, selector) => {
    form.reset();
    for (const [name, value] of Object.entries(settings)) {
      form.elements[name][value === true ? "checked" : "value"] = value;
    }
    form.dispatchEvent(new Event("input"));
    return visible(selector);
  };
  document.querySelector("pre").textContent = JSON.stringify({
    unclassified: after({unclassified: true}, "#paths code"),
    searched: after({text: "TOOL_"}, "#classes tbody th"),
    dropped: after({reader: "1", treatment: "drop"}, "#classes tbody th"),
    readers: after({reader: "1"}, "#classes thead [data-reader]"),
    colours: new Set([...page.querySelectorAll("#classes .action")]
      .map((element) => getComputedStyle(element).backgroundColor)).size,
    injected: page.querySelectorAll("main script, main img, #paths b").length,
  });
});
</script>"""


@pytest.fixture
def report():
    logs = write_lines("a.jsonl", [step(prompt="hello", **dict.fromkeys(MARKUP, 1))])
    run("access", "matrix", logs, "--html", "report.html")
    return Path("report.html").read_text()


def test_the_page_stands_alone_and_gives_rules_and_retention(report):
    assert report.count("<script") == 1 and "&lt;script&gt;" in report
    assert not re.search(r'(src|href)="|url\(|@import|https?:', report)
    assert "analyst.fields.content <span>default.yaml:" in report
    assert "<dt>Exempt with</dt><dd>feedback, memory</dd>" in report


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_the_page_filters_and_shows_markup_as_text(report, tmp_path):
    (tmp_path / "driver.html").write_text(DRIVER)
    command = [
        *[CHROMIUM, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"],
        *["--disable-background-networking", "--disable-component-update", "--disable-sync"],
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        *["--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'browser'}"],
        *["--dump-dom", (tmp_path / "driver.html").as_uri()],
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))
    assert seen == {
        "unclassified": sorted(MARKUP),
        "searched": ["tool_input", "tool_output"],
        "dropped": ["media", "secret"],
        "readers": ["analyst"],
        "colours": 6,
        "injected": 0,
    }
