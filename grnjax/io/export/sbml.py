"""SBML, which COPASI, libRoadRunner and Tellurium simulate.

The species are in the user's units of level and time, on a linear scale. Each has a reaction that
makes it and one that removes it.
"""

import re

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from grnjax.errors import InputError, import_extra
from grnjax.io.export.xml_text import xml_text
from grnjax.models.base import LOWEST_LEVEL, AbstractKineticModel, AbstractModel
from grnjax.models.formulas import Formula
from grnjax.models.hill import Hill
from grnjax.models.s_system import SSystem

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}
_NONE = "dimensionless"


def sbml(model: AbstractModel, start: Float[np.ndarray, " gene"], time_unit: str) -> str:
    """The model as SBML Level 3, starting from these levels in the user's units."""
    document = _Document(time_unit)
    units, genes = model.units, len(model.genes)
    hidden = (0, len(model.states) - genes)
    scales = np.pad(np.broadcast_to(units.scale, genes), hidden, constant_values=1)
    offsets = np.pad(np.broadcast_to(units.offset, genes), hidden)
    with jax.enable_x64(True):
        state = np.asarray(model.initial_state(jnp.asarray(units.to_model(start))))
        species = list(map(document.species, model.states, state * scales + offsets))
        sizes = [document.parameter(f"scale_{n}", x) for n, x in zip(species, scales, strict=True)]
        levels = [
            f"(({name} - {document.parameter(f'offset_{name}', offset)}) / {size})"
            if offset
            else f"({name} / {size})"
            for name, size, offset in zip(species, sizes, offsets, strict=True)
        ]
        formulas = _formulas(model, levels, document)

    kinetic = isinstance(model, AbstractKineticModel)
    pace = document.parameter("time_scale", units.time, document.time_unit)
    for number, (name, size, formula) in enumerate(zip(species, sizes, formulas, strict=True)):
        factor = f"{document.compartment} * {size} / {pace}"
        made = f"{factor} * ({formula.production})"
        if kinetic and number < genes:
            made = f"{document.parameter(f'transcription_{name}', 1.0)} * {made}"
        document.reaction("production", name, made, reversible=not kinetic)
        if formula.degradation != "0":
            document.reaction("degradation", name, f"{factor} * ({formula.degradation})")
    return document.text()


def _formulas(model: AbstractModel, levels: list[str], document: "_Document") -> list[Formula]:
    """The model's formulas, over the given text for each state's level in the model's units."""
    doses = [document.parameter(stimulus, 0.0) for stimulus in model.stimuli]
    if not isinstance(model, SSystem | Hill):
        formulas = model.formulas([*levels, *doses], document.parameter)
        if formulas is None:
            raise InputError(
                f"{type(model).__name__} cannot write its equations, which SBML needs. Give it a "
                "`formulas` method, as the built-in models have."
            )
        return formulas
    # As in our own solver, a power sees no level below the lowest, and what is used up is not
    # degraded. Without that, a knockout gives a simulator infinite rates or roots of negatives.
    lowest = document.parameter("lowest_level", LOWEST_LEVEL)
    symbols = [f"max({level}, {lowest})" for level in levels]
    symbols += [f"max({dose}, {lowest})" if isinstance(model, Hill) else dose for dose in doses]
    formulas = model.formulas(symbols, document.parameter)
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

    def species(self, name: str, level: float) -> str:
        species = self.model.createSpecies()
        species.initDefaults()
        species.setId(self._id(name))
        species.setName(_attribute(name))
        species.setCompartment(self.compartment)
        species.setSubstanceUnits(_NONE)
        species.setInitialConcentration(float(level))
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
        math = self.libsbml.parseL3Formula(rate)
        if math is None:
            raise InputError(f"SBML cannot read a formula: {self.libsbml.getLastParseL3Error()}")
        nodes = [math]
        for node in nodes:
            nodes += map(node.getChild, range(node.getNumChildren()))
            if node.isNumber():
                node.setUnits(_NONE)
        reaction.createKineticLaw().setMath(math)

    def text(self) -> str:
        return self.libsbml.writeSBMLToString(self.document)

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


def _attribute(name: str) -> str:
    # libSBML leaves an ampersand alone if it seems to start an entity, so escape them all first.
    return xml_text(name).replace("&", "&amp;")
