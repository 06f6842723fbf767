"""The exact best edits of each response's subset: every way to drop h members and add k."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, combinations, groupby, islice
from math import ceil, comb
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.methods.linear.subset_fits import Block, Regression, extend_stems, pair_moments
from grnjax.methods.linear.subset_loss import Loss
from grnjax.solvers.hardware import Hardware

_STEP_SECONDS = 3.0
# What compiling one more shape costs.
_COMPILE_SECONDS = 1.5
_TABLE_BYTES = 160e6
_TILE = 16


class Start(NamedTuple):
    """A response's present subset, and how far it may change."""

    members: tuple[int, ...]
    droppable: tuple[int, ...]
    most_dropped: int
    most_added: int


class Task(NamedTuple):
    """Share `part` of `parts` of the search for some responses that have the same start."""

    responses: tuple[int, ...]
    part: int
    parts: int


class Best(NamedTuple):
    """The best found so far, by the number dropped and added.

    Attributes:
        losses: infinite where there is no such edit.
        subsets: the subset of each loss, padded with -1.
        with_input: the least loss of any subset to which that input was added.
    """

    losses: Float[np.ndarray, "response dropped added"]
    subsets: Int[np.ndarray, "response dropped added member"]
    with_input: Float[np.ndarray, "input response"]


class Progress(NamedTuple):
    task: Task
    done: int
    best: Best


class _Batch(NamedTuple):
    kept: tuple[int, ...]
    added: int
    first_stem: int


@dataclass(frozen=True, eq=False)
class SubsetSearch:
    """An exhaustive search, cut into tasks and steps.

    Attributes:
        addable: which inputs may be added to which response's subset.
    """

    loss: Loss
    starts: Sequence[Start]
    addable: Bool[np.ndarray, "input response"]
    hardware: Hardware

    @property
    def regression(self) -> Regression:
        return self.loss.regression

    @property
    def fits(self) -> int:
        """How many least-squares fits the search stands for."""
        return sum(
            _bases(start) * comb(int(count), added)
            for start, count in zip(self.starts, self.addable.sum(0), strict=True)
            for added in range(start.most_added + 1)
        )

    @cached_property
    def seconds(self) -> float:
        """A forecast for one core."""
        return sum(self._seconds(block, self._one_width) for block in self._blocks)

    @property
    def memory(self) -> float:
        """A forecast of the peak bytes."""
        stems = comb(len(self.addable), max(self._most_added - 1, 0))
        return 4 * _TABLE_BYTES + 24.0 * self._most_added * stems + 120.0 * self.addable.size

    def tasks(self) -> list[Task]:
        tasks = []
        for block in self._blocks:
            # Few blocks are split further, so that several cores have work.
            seconds = self._seconds(block, self._one_width)
            parts = 1 if len(self._blocks) > 15 or seconds < 0.05 else 2 if seconds < 10 else 8
            tasks += [Task(block, part, parts) for part in range(parts)]
        return tasks

    def begin(self, task: Task) -> Progress:
        return Progress(task, 0, self._nothing(len(task.responses)))

    def share_done(self, progress: Progress) -> float:
        return min((progress.done + 1) / (self._batch_count(progress.task) + 1), 1.0)

    def advance(self, progress: Progress) -> Progress:
        """Work through a few seconds' worth of the task's batches."""
        task, responses = progress.task, np.array(progress.task.responses)
        seconds = self._seconds(task.responses, self._one_width) / task.parts
        count = ceil(self._batch_count(task) / ceil(seconds / _STEP_SECONDS))
        best, block = Best(*map(np.copy, progress.best)), self._block(task.responses)
        size = len(self.starts[responses[0]].members)
        batches = islice(self._batches(task), progress.done, progress.done + count)
        for (kept, added), group in groupby(batches, lambda batch: batch[:2]):
            errors, subsets, with_input = self._search(task, block, list(group))
            cell = slice(None), size - len(kept), added
            losses = self.loss(errors, responses, *cell[1:])
            better = losses < best.losses[cell]
            best.losses[cell][better] = losses[better]
            best.subsets[cell][better, : subsets.shape[1]] = np.sort(subsets[better])
            losses = self.loss(with_input, responses, *cell[1:])
            np.minimum(best.with_input, losses, out=best.with_input)
        return Progress(task, progress.done + count, best)

    def merge(self, finished: Sequence[Progress]) -> Best:
        """The tasks' results for all responses. Of equal losses, the earlier task's stands."""
        whole = self._nothing(len(self.starts))
        for task, _, best in finished:
            rows = list(task.responses)
            better = best.losses < whole.losses[rows]
            whole.losses[rows] = np.where(better, best.losses, whole.losses[rows])
            whole.subsets[rows] = np.where(better[..., None], best.subsets, whole.subsets[rows])
            whole.with_input[:, rows] = np.minimum(whole.with_input[:, rows], best.with_input)
        return whole

    def run(self) -> Best:
        """The whole search at once."""
        finished = []
        for progress in map(self.begin, self.tasks()):
            while self.share_done(progress) < 1:
                progress = self.advance(progress)
            finished.append(progress)
        return self.merge(finished)

    @cached_property
    def _most_added(self) -> int:
        return max(start.most_added for start in self.starts)

    @cached_property
    def _longest(self) -> int:
        return max(len(start.members) + start.most_added for start in self.starts)

    def _nothing(self, responses: int) -> Best:
        shape = responses, max(s.most_dropped for s in self.starts) + 1, self._most_added + 1
        return Best(
            np.full(shape, np.inf),
            np.full((*shape, self._longest), -1),
            np.full((len(self.addable), responses), np.inf),
        )

    @cached_property
    def _groups(self) -> list[list[int]]:
        groups = defaultdict(list)
        for response, start in enumerate(self.starts):
            groups[start].append(response)
        return list(groups.values())

    @property
    def _tabulates(self) -> bool:
        """Whether each product of two inputs recurs in many stems."""
        return self.regression.products and self._most_added > 2

    @cached_property
    def _block_size(self) -> int:
        """How many responses share each basis."""
        count, largest = len(self.addable), max(map(len, self._groups))
        most = self.hardware.batch_size(largest, 16 * count**2, narrow=128)
        if not self._tabulates:
            most = self.hardware.batch_size(largest, 512 * count, narrow=128)
        elif not self.hardware.wide:
            most = max(min(most, int(_TABLE_BYTES / (16 * count**2))), 1)
        return ceil(largest / ceil(largest / most))

    @cached_property
    def _blocks(self) -> list[tuple[int, ...]]:
        blocks = []
        for group in self._groups:
            # A block is padded to the full size, which does not pay for a few responses.
            size = self._block_size if len(group) >= max(8, self._block_size / 8) else 1
            blocks += [tuple(group[i : i + size]) for i in range(0, len(group), size)]
        return blocks

    def _padded_size(self, responses: Sequence[int]) -> int:
        return self._block_size if len(responses) > 1 else 1

    @cached_property
    def _one_width(self) -> bool:
        """Whether padding all lone responses' stems to the longest beats compiling each width."""
        padded, fitted = (sum(self._seconds(b, one) for b in self._blocks) for one in (True, False))
        return padded - fitted < _COMPILE_SECONDS * (self._longest // 2 - 1)

    def _width(self, responses: Sequence[int], size: int, one_width: bool) -> int:
        """The padded length of stems with `size` members."""
        start = self.starts[responses[0]]
        if len(responses) > 1:
            return max(len(start.members) + start.most_added - 1, 1)
        longest = max(self._longest - 1, 1)
        return longest if one_width else min(max(size + size % 2, 2), longest)

    def _seconds(self, responses: Sequence[int], one_width: bool) -> float:
        start, count = self.starts[responses[0]], len(self.addable)
        rows, targets = len(self.regression.weights), self._padded_size(responses)
        total = 0.0
        for dropped in range(start.most_dropped + 1):
            nanoseconds = 1e5 * len(responses)
            for added in range(1, start.most_added + 1):
                width = self._width(responses, len(start.members) - dropped + added - 1, one_width)
                old = self.regression.terms(width)
                new = 1 + self.regression.products * width
                fresh = 0 if self._tabulates and targets > 1 else (new - 1) * rows / 6
                each = new * old * (rows / 7 + new) + targets * (3 + new * old / 2 + fresh)
                stems = max(comb(count, added - 1), self._stems_at_once(responses))
                nanoseconds += stems * (old * rows * (old + targets / 6) + each * _TILE / 2)
                nanoseconds += comb(count, added) * each + 3e5
            total += comb(len(start.droppable), dropped) * nanoseconds / 1e9
        return total

    def _stems_at_once(self, responses: Sequence[int]) -> int:
        count, terms = len(self.addable), self.regression.terms(self._longest)
        width = count * self._padded_size(responses) + len(self.regression.weights) + count
        narrow = 16 if self.regression.products and len(responses) == 1 else 64
        stems = max(comb(count, max(self._most_added - 1, 0)), 16)
        return self.hardware.batch_size(stems, 8 * terms * self._longest * width, narrow)

    def _batches(self, task: Task) -> Iterator[_Batch]:
        start, stride = self.starts[task.responses[0]], self._stems_at_once(task.responses)
        everything = (
            _Batch(tuple(m for m in start.members if m not in gone), added, first)
            for dropped in range(start.most_dropped + 1)
            for gone in combinations(start.droppable, dropped)
            for added in range(start.most_added + 1)
            for first in range(0, comb(len(self.addable), added - 1) if added else 1, stride)
        )
        return islice(everything, task.part, None, task.parts)

    def _batch_count(self, task: Task) -> int:
        start, stride = self.starts[task.responses[0]], self._stems_at_once(task.responses)
        each = 1 + sum(ceil(comb(len(self.addable), k) / stride) for k in range(start.most_added))
        return len(range(task.part, _bases(start) * each, task.parts))

    def _block(self, responses: Sequence[int]) -> Block:
        regression, count = self.regression, len(self.addable)
        extra_inputs = 0, _TILE - count % _TILE
        extra_responses = 0, self._padded_size(responses) - len(responses)
        sides = [regression.responses[:, responses]]
        if regression.own is not None:
            sides.append(regression.own[:, responses] * regression.weights[:, None])
        arrays = (
            np.pad(regression.inputs.T, (extra_inputs, (0, 0))),
            regression.weights,
            np.pad(sides, ((0, 0), (0, 0), extra_responses)),
            np.pad(self.addable[:, responses], (extra_inputs, extra_responses)),
        )
        block = Block(*jax.device_put(arrays), pair_moments=None)
        if self._tabulates and len(responses) > 1:
            return block._replace(pair_moments=pair_moments(block))
        return block

    def _search(
        self, task: Task, block: Block, batches: list[_Batch]
    ) -> tuple[
        Float[np.ndarray, " response"],
        Int[np.ndarray, "response member"],
        Float[np.ndarray, "input response"],
    ]:
        """The least errors, their subsets and the least with each input, over like batches."""
        (kept, added, _), responses = batches[0], task.responses
        count, used = len(self.addable), len(responses)
        subsets = np.tile(np.array([*kept, *[0] * added], int), (used, 1))
        errors, with_input = np.full(used, np.inf), np.full((count, used), np.inf)
        if not added:
            return (
                np.array([self.regression.fit(kept, j).error for j in responses]),
                subsets,
                with_input,
            )
        stride, allowed = self._stems_at_once(responses), np.asarray(block.allowed)
        width = self._width(responses, len(kept) + added - 1, self._one_width)
        stems = np.full((stride, width), count)
        stems[:, : len(kept)] = kept
        everything = _combinations(count, added - 1)
        for batch in batches:
            new = everything.take(batch.first_stem + np.arange(stride), 0, mode="clip")
            stems[:, len(kept) : len(kept) + added - 1] = new
            found = extend_stems(
                block,
                stems,
                allowed[new].all(1),
                new.max(1, initial=-1) + 1,
                products=self.regression.products,
                tile=len(allowed) if self.hardware.wide else _TILE,
            )
            by_stem, by_leaf, stem, leaf = (np.asarray(array)[..., :used] for array in found)
            np.minimum(with_input, by_leaf[:count], out=with_input)
            for members in new.T:
                np.minimum.at(with_input, members, by_stem)
            better = by_stem.min(0) < errors
            errors[better] = by_stem.min(0)[better]
            subsets[better, len(kept) :] = np.column_stack([new[stem], leaf])[better]
        return errors, subsets, with_input


def _bases(start: Start) -> int:
    """The number of ways to drop members."""
    return sum(comb(len(start.droppable), dropped) for dropped in range(start.most_dropped + 1))


@lru_cache(4)
def _combinations(count: int, size: int) -> Int[np.ndarray, "combination member"]:
    """Ordered by their largest member, so that a batch of stems has nearly the same leaves."""
    flat = chain.from_iterable(combinations(range(count - 1, -1, -1), size))
    return np.fromiter(flat, int).reshape(comb(count, size), size)[::-1]
