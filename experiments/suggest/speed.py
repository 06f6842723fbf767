"""How long suggesting knockouts, and comparing designs, take at 100 genes."""

import grnjax as gj
from experiments.common import show, timed


def main():
    network = gj.infer(gj.synthetic.realistic(100).data, progress="off")
    calls = {
        "ten knockouts, first call": lambda: gj.suggest(network),
        "ten knockouts": lambda: gj.suggest(network),
        "ten knockouts, with doubles": lambda: gj.suggest(network, doubles=True),
        "four designs on two networks": lambda: gj.compare_designs(
            network, repeats=2, progress="off"
        ),
    }
    show("100 genes", [{"call": name, "seconds": timed(call)[1]} for name, call in calls.items()])


if __name__ == "__main__":
    main()
