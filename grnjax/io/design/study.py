"""From tables, and perhaps a sheet, to their data: design them, check them, or ask."""

from dataclasses import replace
from os import PathLike
from typing import NamedTuple

from grnjax.data.expression import Expression
from grnjax.errors import InputError, listing, require
from grnjax.io.design.assembly import assemble, dense
from grnjax.io.design.drafts import draft, offer, write_draft
from grnjax.io.design.joining import stack, without_repeats
from grnjax.io.design.labels import Design, read_design
from grnjax.io.design.sample_sheet import design_for
from grnjax.io.design.strangers import without_strangers
from grnjax.io.formats.sources import stem
from grnjax.io.tables.cycles import (
    REFERENCE_OPTION,
    relative_to,
    without_dropouts,
    without_failed_wells,
)
from grnjax.io.tables.doubt import UNKNOWN, Doubt
from grnjax.io.tables.stated_scale import stated_scale
from grnjax.io.tables.table import Sheet, Table
from grnjax.preprocess.samples.agreement import separate_courses, smoother_as_listed


class Options(NamedTuple):
    """`references` is None if the user has not said, and empty for none."""

    time: str | None
    scale: str | None
    references: list[str] | None
    write_samples: str | PathLike[str] | None


def read_study(
    tables: list[Table], about: Sheet | None, options: Options, notes: list[str]
) -> tuple[list[Expression], list[str], str | None]:
    """The data and the name of each table, and their stated scale. A sheet joins the tables."""
    given = tables
    if about is not None:
        tables = [stack(tables, notes)]
    tables = [without_repeats(table, notes, listed=about is not None) for table in tables]
    designs = [_design(table, about, options.time, notes) for table in tables]
    scale, parts, fault = options.scale, [], None
    try:
        _ask(*designs)
        scale = scale or stated_scale(given, notes)
        for number, table in enumerate(tables):
            parts.append(_data(table, designs[number], scale, options.references, notes))
            designs[number] = _held_against(parts[-1], designs[number])
        _ask(*designs)
    except InputError as error:
        fault = error
    sheet = None
    if options.write_samples is not None:
        write_draft(sheet := draft(tables, designs), options.write_samples)
    if isinstance(fault, Doubt):
        raise offer(fault, sheet, options.write_samples) from fault
    if fault:
        raise fault
    return parts, [stem(table.source) for table in tables], scale


def _ask(*designs: Design) -> None:
    for design in designs:
        if design.doubts:
            raise Doubt(design.doubts[0])


def _design(table: Table, about: Sheet | None, time: str | None, notes: list[str]) -> Design:
    if about is None:
        design = read_design(table.sheet, table.names, time, notes, table.single_cells)
        if not design.times_from_names or design.doubts or table.single_cells:
            return design
        return design.holding(without_strangers(design.frame, dense(table), notes))
    try:
        return design_for(table, about, time, notes)
    except Doubt as doubt:  # what the table says by itself is then all that is known
        design = read_design(table.sheet, table.names, None, [], table.single_cells)
        return replace(design, doubts=(str(doubt),))


def _data(
    table: Table, design: Design, scale: str | None, references: list[str] | None, notes: list[str]
) -> Expression:
    if scale != "ct":
        require(
            not references, f"{REFERENCE_OPTION} is for qPCR cycles. If these are, use --scale ct."
        )
        return assemble(table, design, notes)
    data = without_dropouts(assemble(without_failed_wells(table, notes), design, notes), notes)
    if references is None and table.scale == "delta ct":
        return data
    references = list(table.references) if references is None else references
    return relative_to(data, references, table.wells, notes)


def _held_against(data: Expression, design: Design) -> Design:
    """The design, in doubt if it rests on a guess that the levels speak against."""
    frame = design.frame
    if design.guessed and (names := separate_courses(data)):
        labels = listing(dict.fromkeys(filter(None, frame["label"])))
        doubt = (
            f"{design.source}: {labels} in the sample names look like replicates, but in "
            f"{listing(names)} each follows a course of its own, as conditions do."
        )
        apart = (frame["condition"] + "_" + frame["label"]).str.strip("_")
        return replace(design.holding(frame.assign(condition=apart, label="")), doubts=(doubt,))
    if design.times_from_names and (times := smoother_as_listed(data)):
        doubt = (
            f"{design.source}: the names give times out of order "
            f"({listing((f'{time:g}' for time in times), 12)}), yet the levels follow the order of "
            "the table. A decimal point, a minus or a unit may be missing."
        )
        return replace(design.holding(frame.assign(when=UNKNOWN)), doubts=(doubt,))
    return design
