"""Make docs/images/network.png: the top of the report for DREAM4's first 100-gene network."""

from pathlib import Path
from tempfile import TemporaryDirectory

import grnjax as gj
from experiments.common import data_folder, show
from experiments.outputs.browser import AT_REST, offline_tab

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "network.png"


def main():
    source = data_folder() / "dream4" / "size100" / "net1"
    net = gj.infer(source / "timeseries.tsv")
    screen = {"viewport": {"width": 1200, "height": 840}, "device_scale_factor": 1.5}
    with TemporaryDirectory() as folder, offline_tab(**screen) as tab:
        tab.goto(gj.report(net, folder).as_uri())
        tab.wait_for_selector(AT_REST)
        card = tab.locator("#network .card").bounding_box()
        top = {"x": 0, "y": 0, "width": 1200, "height": card["y"] + card["height"] + 8}
        tab.screenshot(path=PICTURE, clip=top, full_page=True)
    scores = gj.score(net, source / "gold_signed.tsv").to_frame()
    show("The pictured network", scores[["called", "precision", "recall", "sign_accuracy"]])


if __name__ == "__main__":
    main()
