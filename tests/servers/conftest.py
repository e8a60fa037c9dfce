import urllib.request
import webbrowser

import pytest


@pytest.fixture
def opened(monkeypatch, tmp_path):
    """The pages opened in a browser whose user agrees to everything."""
    pages = []

    def visit(url):
        pages.append(url)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).close()

    monkeypatch.setattr(webbrowser, "open", visit)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv("CI", raising=False)
    return pages
