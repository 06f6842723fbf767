"""Make docs/images/report.png: the first screen of the report for activated T cells."""

from pathlib import Path
from tempfile import TemporaryDirectory

import grnjax as gj
from experiments.common import show
from experiments.outputs.browser import offline_tab
from experiments.regulons.studies import prior, study

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "report.png"


def main():
    screen = {"viewport": {"width": 1200, "height": 760}, "device_scale_factor": 1.5}
    with TemporaryDirectory() as folder, offline_tab(**screen) as tab:
        net = gj.infer(study("tcell"), prior=prior("tcell"))
        tab.goto(gj.report(net, folder).as_uri())
        summary = tab.locator("#summary").bounding_box()
        top = {"x": 0, "y": 0, "width": 1200, "height": summary["y"] + summary["height"]}
        tab.screenshot(path=PICTURE, clip=top, full_page=True)
    show("The pictured drivers", net.tables["drivers"].iloc[:, 1:7])


if __name__ == "__main__":
    main()
