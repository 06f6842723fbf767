"""Stop `grnjax infer` at random moments, resume it, and compare with a run left alone.

python -m experiments.resume [--stops 20] INFER_ARGUMENTS...

Stops take turns: kill -9, SIGTERM, kill -9, Ctrl-C. Each comes at a random moment after the run has
saved something new, so that it is the work that is cut, and not the start-up.
"""

import argparse
import itertools
import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# Saving after every step lets a short run be stopped many times, often in the middle of a write.
COMMAND = """
from grnjax.cli.app import main
from grnjax.run import checkpoint
import time
def save(self, snapshot):
    self.save(snapshot)
    time.sleep({pause})
checkpoint.Checkpoint.save_if_due = save
main()
"""
SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)


def start(arguments, out, pause=0.0):
    command = [sys.executable, "-c", COMMAND.format(pause=pause), "infer", *arguments, "--out", out]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def stopped(arguments, out, number, rng):
    """Whether the signal came before the run had finished."""

    def saved():
        return {file.stat().st_mtime_ns for file in out.glob("checkpoint*")}

    before = saved()
    with start(arguments, out, pause=0.1) as process:
        while process.poll() is None and saved() == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.4))
        process.send_signal(number)
    assert process.returncode in (0, -number, 128 + number), process.returncode
    return not (out / "edges.tsv").exists()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stops", type=int, default=20)
    options, arguments = parser.parse_known_args()
    rng, signals = random.Random(0), itertools.cycle(SIGNALS)
    with TemporaryDirectory() as scratch:
        alone = Path(scratch, "alone")
        assert start([*arguments, "--workers", "1"], alone).wait() == 0
        stops = runs = 0
        while stops < options.stops:
            runs += 1
            assert runs <= options.stops, "the run is too short to be stopped"
            out = Path(scratch, f"stopped{runs}")
            while stops < options.stops and stopped(arguments, out, next(signals), rng):
                stops += 1
            assert start(arguments, out).wait() == 0
            assert (out / "edges.tsv").read_bytes() == (alone / "edges.tsv").read_bytes()
    print(f"{stops} stops in {runs} run(s): edges.tsv equals that of one worker left alone.")


if __name__ == "__main__":
    main()
