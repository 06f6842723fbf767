"""Launches and waits, read from the text of a program that XLA compiled for a GPU.

A library call, such as a Cholesky factorisation, counts as one launch, and a branch as its dearest
side. A real card may choose other kernels.
"""

import re
from collections import defaultdict

import numpy as np

FREE = {"parameter", "constant", "tuple", "get-tuple-element", "bitcast", "async-done", "copy-done"}
WAIT = np.array([0, 1])
LABEL = "open_loop_"


def read(text):
    """[launches, waits] of one call, and by its label those of one turn of each open loop.

    A loop is open if XLA does not know its length: the host then waits to learn whether it goes on.
    A branch waits too, and counts as its dearest side. The label is None where a loop has none.
    """
    computations = dict(re.findall(r"^(?:ENTRY )?%(\S+) [^\n]*\{\n(.*?)^\}", text, re.M | re.S))
    turns = defaultdict(list)

    def called(line, role):
        return total(re.search(rf"\b{role}=%([\w.-]+)", line)[1])

    def cost(line):
        operation = re.search(r" = .*? ([a-z][a-z-]*)\(", line)
        if not operation or operation[1] in FREE:
            return np.array([0, 0])
        if operation[1] == "call":
            return called(line, "to_apply")
        if operation[1] == "conditional":
            sides = re.search(r"computations?=(.*?)(\}|, metadata|$)", line)[1]
            return np.max([total(side) for side in re.findall(r"%([\w.-]+)", sides)], 0) + WAIT
        if operation[1] != "while":
            return np.array([1, 0])
        if known := re.search(r'"known_trip_count":\{"n":"(\d+)"', line):
            return int(known[1]) * called(line, "body")
        check = called(line, "condition") + WAIT
        label = re.search(rf'op_name="[^"]*{LABEL}(\d+)\)*/while"', line)
        turns[label and int(label[1])].append(called(line, "body") + check)
        return check

    def total(name):
        return sum(map(cost, computations[name].splitlines()))

    once = total(re.search(r"^ENTRY %(\S+)", text, re.M)[1])
    return once, {label: np.mean(costs, 0) for label, costs in turns.items()}
