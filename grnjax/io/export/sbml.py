"""SBML, which COPASI, libRoadRunner and Tellurium simulate.

The species are in the user's units of level and time, on a linear scale. Each has a reaction that
makes it and one that removes it.
"""

import re

import numpy as np
from jaxtyping import Float

from grnjax.errors import InputError, import_extra
from grnjax.io.export.xml_text import xml_text
from grnjax.models.base import AbstractKineticModel, AbstractModel
from grnjax.models.s_system import LOWEST_LEVEL, SSystem

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400}
_NONE = "dimensionless"


def sbml(model: AbstractModel, start: Float[np.ndarray, " gene"], time_unit: str) -> str:
    """The model as SBML Level 3, starting from these levels in the user's units."""
    document = _Document(time_unit)
    units, genes = model.units, len(model.genes)
    hidden = (0, len(model.states) - genes)
    scales = np.pad(np.broadcast_to(units.scale, genes), hidden, constant_values=1)
    offsets = np.pad(np.broadcast_to(units.offset, genes), hidden)
    state = np.asarray(model.initial_state(units.to_model(start)))  # pyright: ignore[reportArgumentType]
    if isinstance(model, SSystem):
        state = np.maximum(state, LOWEST_LEVEL)  # SBML's powers have no floor, as ours do

    species = list(map(document.species, model.states, state * scales + offsets))
    levels, sizes = [], []
    for name, scale, offset in zip(species, scales, offsets, strict=True):
        size = document.parameter(f"scale_{name}", scale)
        shifted = f"({name} - {document.parameter(f'offset_{name}', offset)})" if offset else name
        levels.append(shifted if scale == 1 else f"({shifted} / {size})")
        sizes.append(size)
    doses = [document.parameter(stimulus, 0.0) for stimulus in model.stimuli]
    formulas = model.formulas([*levels, *doses], document.parameter)
    if formulas is None:
        raise InputError(
            f"{type(model).__name__} cannot write its equations, which SBML needs. Give it a "
            "`formulas` method, as the built-in models have."
        )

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


class _Document:
    """An SBML model under construction. Adding a part returns the id that it was given."""

    def __init__(self, time_unit: str) -> None:
        self.libsbml = import_extra("libsbml", "sbml", "Writing SBML")
        self.document = self.libsbml.SBMLDocument(3, 1)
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
        reaction.setFast(False)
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
