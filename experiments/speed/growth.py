"""How the default method's time and memory grow from 10 to 10,000 genes.

python -m experiments.speed.growth [GENES ...]

At most 100 genes are candidate regulators, so the work should grow as the number of targets does.
"""

import sys
from tempfile import TemporaryDirectory

from experiments.common import show
from experiments.speed.processes import measure

RUN = """
import time
import grnjax as gj
study = gj.synthetic.realistic({genes}, seed=1, regulators=min({genes}, 100))
start = time.perf_counter()
net = gj.infer(study.data, regulators=study.regulators)
print(time.perf_counter() - start, gj.score(net, study.truth).aupr)
"""

if __name__ == "__main__":
    rows = []
    for genes in map(int, sys.argv[1:] or (10, 100, 1000, 10_000)):
        with TemporaryDirectory() as cache:
            usage = measure(["-c", RUN.format(genes=genes)], cache)
        seconds, aupr = map(float, usage.output.split())
        rows.append({"genes": genes, "seconds": seconds, "peak MB": usage.megabytes, "AUPR": aupr})
    show("Bayes on 168 samples, compilation included", rows)
