import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def snippets(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL))


@pytest.mark.parametrize("page", ["../README", "walkthrough", "models", "tables", "images", "model-file"])
def test_the_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program = snippets(f"docs/{page}.md", "python")
    assert "assert" in program
    exec(program, {})


@pytest.mark.parametrize("page", ["your-data", "export"])
def test_the_worked_examples_run(command, page):
    for line in snippets(f"docs/{page}.md", "sh").splitlines():
        if line.startswith("python -c"):
            exec(line.split('"')[1], {})
        elif not line.startswith("pip"):
            assert "Wrote" in command(line.replace("--epochs 30", "--epochs 1"))
    exec(snippets(f"docs/{page}.md", "python"), {})


@pytest.mark.parametrize("module", ["reduce", "detect", "impute", "denoise"])
def test_the_estimators_own_examples_run(module):
    failed, tried = doctest.testmod(import_module(f"autoencoder_models.tasks.{module}.estimator"))
    assert tried and not failed


def test_the_walkthrough_quotes_the_source():
    source = "".join(
        (ROOT / "autoencoder_models" / name).read_text("utf-8") for name in ["agn.py", "tied.py"]
    )
    quoted = re.findall(
        r"^\| \w+ = .* \| `(.+)` \|$", (ROOT / "docs/walkthrough.md").read_text("utf-8"), re.M
    )
    assert len(quoted) == 7 and [code for code in quoted if code not in source] == []


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []
