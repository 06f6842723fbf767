"""SBML, which COPASI, libRoadRunner and Tellurium simulate.

The species are in the user's units of level and time, on a linear scale. Each has a reaction that
makes it and one that removes it. An annotation gives the role of each part, for our own reader.
"""

import re
from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from grnjax.errors import InputError, import_extra
from grnjax.io.export.steps import Steps
from grnjax.io.export.xml_text import xml_text
from grnjax.io.sbml.document import NAMESPACE
from grnjax.models.base import LOWEST_LEVEL, AbstractKineticModel, AbstractModel
from grnjax.models.formulas import Formula
from grnjax.models.hill import Hill
from grnjax.models.s_system import SSystem

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}
_NONE = "dimensionless"


def sbml(
    model: AbstractModel,
    start: Float[np.ndarray, " gene"],
    doses: Mapping[str, Steps],
    time_unit: str,
) -> str:
    """The model as SBML Level 3, starting from these levels in the user's units."""
    kinetic = isinstance(model, AbstractKineticModel)
    document = _Document(time_unit)
    units, genes = model.units, len(model.genes)
    hidden = (0, len(model.states) - genes)
    scales = np.pad(np.broadcast_to(units.scale, genes), hidden, constant_values=1)
    offsets = np.pad(np.broadcast_to(units.offset, genes), hidden)
    with jax.enable_x64(True):
        first = jnp.asarray(units.to_model(start))
        state = np.asarray(model.initial_state(first))
        roles = ["gene" if kinetic else "level"] * genes + ["hidden"] * hidden[1]
        species = list(map(document.species, model.states, state * scales + offsets, roles))
        sizes = [document.constant(f"scale_{n}", x) for n, x in zip(species, scales, strict=True)]
        levels = [
            f"(({name} - {document.constant(f'offset_{name}', offset)}) / {size})"
            if offset
            else f"({name} / {size})"
            for name, size, offset in zip(species, sizes, offsets, strict=True)
        ]
        for place, gene in _copies(model, first):
            document.starts_at(species[place], levels[gene])
        stimuli = [document.stimulus(name, doses.get(name)) for name in model.stimuli]
        formulas = _formulas(model, levels, stimuli, document)

    pace = document.constant("time_scale", units.time, document.time_unit)
    for number, (name, size, formula) in enumerate(zip(species, sizes, formulas, strict=True)):
        factor = f"{document.compartment} * {size} / {pace}"
        made = f"{factor} * ({formula.production})"
        if kinetic and number < genes:
            made = f"{document.constant(f'transcription_{name}', 1.0)} * {made}"
        document.reaction("production", name, made, reversible=not kinetic)
        if formula.degradation != "0":
            document.reaction("degradation", name, f"{factor} * ({formula.degradation})")
    return document.text()


def _copies(model: AbstractModel, start: Float[Any, " gene"]) -> list[tuple[int, int]]:
    """Each hidden state that starts at the level of a gene, with that gene."""
    if len(model.states) == len(start):
        return []
    probe = np.asarray(start) + np.random.default_rng(0).uniform(1, 2, len(start))
    genes = {level: gene for gene, level in enumerate(probe.tolist())}
    state = enumerate(np.asarray(model.initial_state(jnp.asarray(probe))).tolist())
    return [(place, genes[x]) for place, x in state if place >= len(start) and x in genes]


def _formulas(
    model: AbstractModel, levels: list[str], doses: list[str], document: "_Document"
) -> list[Formula]:
    """The model's formulas, over the given text for each state's level in the model's units."""
    if isinstance(model, Hill):  # a simulator may overshoot 0, and a negative level has no root
        inputs = [f"max({value}, 0)" for value in (*levels, *doses)]
        return model.formulas(inputs, document.parameter)
    if not isinstance(model, SSystem):
        formulas = model.formulas([*levels, *doses], document.parameter)
        if formulas is None:
            raise InputError(
                f"{type(model).__name__} cannot write its equations, which SBML needs. Give it a "
                "`formulas` method, as the built-in models have."
            )
        return formulas
    # As in our own solver, a power sees no level below the lowest, and what is used up is not
    # degraded. Without that, a knockout gives a simulator infinite rates or roots of negatives.
    lowest = document.constant("lowest_level", LOWEST_LEVEL)
    symbols = [f"max({level}, {lowest})" for level in levels]
    formulas = model.formulas([*symbols, *doses], document.parameter)
    return [
        Formula(production, f"{degradation} * min({level} / {lowest}, 1)")
        for (production, degradation), level in zip(formulas, levels, strict=True)
    ]


class _Document:
    """An SBML model under construction. Adding a part returns the id that it was given."""

    def __init__(self, time_unit: str) -> None:
        self.libsbml = import_extra("libsbml", "sbml", "Writing SBML")
        self.document = self.libsbml.SBMLDocument(3, 2)
        self.model = self.document.createModel()
        self.ids: set[str] = set()
        self.species_ids: set[str] = set()
        self.model.setId(self._id("grnjax_model"))
        self.time_unit = self._time_unit(time_unit)
        self.model.setTimeUnits(self.time_unit)
        self.model.setSubstanceUnits(_NONE)
        self.model.setExtentUnits(_NONE)
        self.model.setVolumeUnits(_NONE)
        self.compartment = self._id("cell")
        compartment = self.model.createCompartment()
        compartment.initDefaults()
        compartment.setId(self.compartment)
        compartment.setUnits(_NONE)
        compartment.setSize(1)

    def species(self, name: str, level: float, role: str) -> str:
        species = self.model.createSpecies()
        species.initDefaults()
        species.setId(self._id(name))
        species.setName(_attribute(name))
        species.setCompartment(self.compartment)
        species.setSubstanceUnits(_NONE)
        species.setInitialConcentration(float(level))
        _annotate(species, role)
        self.species_ids.add(species.getId())
        return species.getId()

    def parameter(self, name: str, value: float, unit: str = _NONE) -> str:
        parameter = self.model.createParameter()
        parameter.setId(self._id(name))
        parameter.setName(_attribute(name))
        parameter.setValue(float(value))
        parameter.setUnits(unit)
        parameter.setConstant(True)
        return parameter.getId()

    def constant(self, name: str, value: float, unit: str = _NONE) -> str:
        """A parameter that a fit of the imported model leaves alone."""
        constant = self.parameter(name, value, unit)
        _annotate(self.model.getParameter(constant), "constant")
        return constant

    def stimulus(self, name: str, steps: Steps | None) -> str:
        if steps is None or not steps.times:
            dose = self.parameter(name, 0.0 if steps is None else steps.peak)
        else:
            peak = self.constant(name, steps.peak)
            dose = self.parameter(f"dose_{peak}", 0.0)
            self.model.getParameter(dose).setName(_attribute(name))
            self.model.getParameter(dose).setConstant(False)
            rule = self.model.createAssignmentRule()
            rule.setVariable(dose)
            rule.setMath(self._math(steps.formula(peak)))
        _annotate(self.model.getParameter(dose), "stimulus")
        return dose

    def starts_at(self, species: str, formula: str) -> None:
        assignment = self.model.createInitialAssignment()
        assignment.setSymbol(species)
        assignment.setMath(self._math(formula))

    def reaction(self, kind: str, species: str, rate: str, *, reversible: bool = False) -> None:
        reaction = self.model.createReaction()
        reaction.setId(self._id(f"{kind}_{species}"))
        reaction.setReversible(reversible)
        changed = reaction.createProduct() if kind == "production" else reaction.createReactant()
        changed.setSpecies(species)
        changed.setStoichiometry(1)
        changed.setConstant(True)
        for modifier in sorted((set(re.findall(r"\w+", rate)) & self.species_ids) - {species}):
            reaction.createModifier().setSpecies(modifier)
        reaction.createKineticLaw().setMath(self._math(rate))

    def text(self) -> str:
        return self.libsbml.writeSBMLToString(self.document)

    def _math(self, formula: str) -> Any:
        math = self.libsbml.parseL3Formula(formula)
        if math is None:
            raise InputError(f"SBML cannot read a formula: {self.libsbml.getLastParseL3Error()}")
        nodes = [math]
        for node in nodes:
            nodes += map(node.getChild, range(node.getNumChildren()))
            if node.isNumber():
                node.setUnits(_NONE)
        for node in nodes:
            if node.isRelational() and node.getChild(0).getType() == self.libsbml.AST_NAME_TIME:
                node.getChild(1).setUnits(self.time_unit)
        return math

    def _time_unit(self, name: str) -> str:
        if name not in _SECONDS:
            return _NONE
        definition = self.model.createUnitDefinition()
        definition.setId("time_unit")
        definition.setName(name)
        unit = definition.createUnit()
        unit.initDefaults()
        unit.setKind(self.libsbml.UNIT_KIND_SECOND)
        unit.setMultiplier(_SECONDS[name])
        return definition.getId()

    def _id(self, name: str) -> str:
        """The nearest valid id that is still free, and is no constant such as `pi` or `time`."""
        wanted = re.sub(r"[^A-Za-z0-9_]|^(?=[0-9])|^$", "_", name)
        while (
            wanted in self.ids
            or self.libsbml.parseL3Formula(wanted).getType() != self.libsbml.AST_NAME
        ):
            wanted += "_"
        self.ids.add(wanted)
        return wanted


def _annotate(element: Any, role: str) -> None:
    element.setAnnotation(f'<grnjax:part xmlns:grnjax="{NAMESPACE}" role="{role}"/>')


def _attribute(name: str) -> str:
    # libSBML leaves an ampersand alone if it seems to start an entity, so escape them all first.
    return xml_text(name).replace("&", "&amp;")
