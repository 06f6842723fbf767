"""A browser for the report's tests."""

import shutil

import pytest

import grnjax as gj
from experiments.outputs.browser import offline_tab

SCREEN = {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def tab():
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with offline_tab(viewport=SCREEN, has_touch=True) as opened:
        opened.set_default_timeout(20_000)
        yield opened


@pytest.fixture
def show(tab, tmp_path):
    """Opens a network's report. Any error, dialog or request from the page fails the test."""
    path, faults = tmp_path / "report.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(net):
        tab.goto(gj.report(net, path).as_uri())
        return tab

    yield open_report
    tab.evaluate("new Promise(requestAnimationFrame)")
    tab.emulate_media(media="screen")
    tab.set_viewport_size(SCREEN)
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults
