"""What each id of an SBML model stands for, at the start and as time passes."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from grnjax.errors import InputError, require
from grnjax.io.sbml.builder import Builder
from grnjax.io.sbml.document import role
from grnjax.io.sbml.mathml import Translator
from grnjax.models.program import TIME, inputs_of


class Symbols:
    """The nodes of a model's ids, each built when it is first needed.

    A species stands for its concentration, or for its amount if it has only substance units.

    Attributes:
        parameters: the values in the file that the nodes so far use.
        starts: the node of the initial value of each state so far, by its name.
        fixed: parameters that may not become stimuli, since a compartment's size follows them.
    """

    def __init__(self, model: Any, path: Path) -> None:
        self.model, self.path, self.build = model, path, Builder()
        self.parameters: dict[str, float] = {}
        self.constants: set[str] = set()
        self.starts: dict[str, int] = {}
        self.fixed: set[str] = set()
        self._translate = Translator(model, self.build)
        self._built: dict[tuple[str, bool], int | None] = {}
        reactions = list(model.getListOfReactions())
        references = [reference for reaction in reactions for reference, _ in changed_by(reaction)]
        named = [*model.getListOfCompartments(), *model.getListOfSpecies()]
        named += [*model.getListOfParameters(), *reactions, *(r for r in references if r.isSetId())]
        self.elements = self._by_id(named, "getId", "has the id")
        rules = [rule for rule in model.getListOfRules() if rule.isSetMath()]
        self.rules = self._by_id(rules, "getVariable", "is a rule for")
        assignments = [one for one in model.getListOfInitialAssignments() if one.isSetMath()]
        self.assignments = self._by_id(assignments, "getSymbol", "assigns a start to")
        self.reacting = {
            name
            for name in (self.element(r.getSpecies(), r).getId() for r in references)
            if not (self.elements[name].getBoundaryCondition() or self.elements[name].getConstant())
        }
        for name, rule in (self.rules | self.assignments).items():
            self.element(name, rule)
        for name in self.reacting & self.rules.keys():
            raise InputError(
                f"{self.place(self.rules[name])} sets {name}, which reactions change too. Make "
                "it a boundary species, or remove the rule."
            )

    def place(self, element: Any) -> str:
        kind = element.getElementName()
        return f"{self.path}, line {element.getLine()}: the {kind} {element.getId()}".rstrip()

    def element(self, name: str, user: Any) -> Any:
        require(
            name in self.elements,
            f"{self.place(user)} uses {name}, which the file does not define. Add it, or mend "
            "the name.",
        )
        return self.elements[name]

    def label(self, name: str) -> str:
        """The id, or in our own exports the name, which may hold any character."""
        element = self.elements[name]
        return (element.getName() or name) if role(element) not in ("", "constant") else name

    def is_assigned(self, name: str) -> bool:
        return name in self.rules and self.rules[name].isAssignment()

    def is_diluted(self, name: str) -> bool:
        """Whether it is a concentration in a compartment that changes. Its state is its amount."""
        species = self.elements[name]
        if species.getElementName() not in ("species", "specie") or name in self.rules:
            return False
        if self.is_amount(species) or species.getCompartment() not in self.rules:
            return False
        size = [self.value(species.getCompartment())]
        return any(inputs_of(self.build.nodes, size, kind) for kind in ("state", "time"))

    def is_amount(self, species: Any) -> bool:
        compartment = self.element(species.getCompartment(), species)
        return species.getHasOnlySubstanceUnits() or compartment.getSpatialDimensionsAsDouble() == 0

    def state_name(self, name: str) -> str:
        return f"amount({name})" if self.is_diluted(name) else self.label(name)

    def value(self, name: str, at_start: bool = False) -> int:
        key = name, at_start
        if key not in self._built:
            self._built[key] = None
            self._built[key] = self._initial(name) if at_start else self._current(name)
        if (node := self._built[key]) is None:
            raise InputError(
                f"{self.place(self.elements[name])} is defined in terms of itself. Mend its rule "
                "or its initial assignment."
            )
        return node

    def formula(
        self, owner: Any, at_start: bool = False, local: Callable[[str], int | None] | None = None
    ) -> int:
        """The node of the math of a rule, an assignment or a kinetic law."""

        def symbol(name: str) -> int:
            node = local(name) if local else None
            return self.value(self.element(name, owner).getId(), at_start) if node is None else node

        time = self.build.zero if at_start else self.build(*TIME)
        return self._translate(owner.getMath(), symbol, time, self.place(owner))

    def _current(self, name: str) -> int:
        build, element, label = self.build, self.elements[name], self.label(name)
        kind = element.getElementName()
        if kind == "reaction":
            return self._law(element, at_start=False)
        if self.is_assigned(name):
            node = self.formula(self.rules[name])
            if kind != "compartment":
                return self._drivable(label, node)
            if not any(inputs_of(build.nodes, [node], moves) for moves in ("state", "time")):
                self.fixed |= inputs_of(build.nodes, [node], "dose")
            return node
        start, species = self.value(name, at_start=True), kind in ("species", "specie")
        if not (species or name in self.rules or inputs_of(build.nodes, [start], "start")):
            return start if kind == "compartment" else self._drivable(label, start)
        # A constant that is computed from the initial state is a state that never moves.
        self.starts.setdefault(self.state_name(name), start)
        node = build.marked(build("state", self.state_name(name)), species)
        if self.is_diluted(name):
            return build("divide", node, self.value(element.getCompartment()))
        moves = name in self.rules or name in self.reacting or kind == "compartment"
        return node if moves else self._drivable(label, node)

    def _initial(self, name: str) -> int:
        build, element = self.build, self.elements[name]
        kind = element.getElementName()
        if kind == "reaction":
            return self._law(element, at_start=True)
        if self.is_assigned(name):
            return self.formula(self.rules[name], at_start=True)
        species = kind in ("species", "specie")
        if name in self.assignments:
            node = self.formula(self.assignments[name], at_start=True)
        elif species:
            node = self._initial_level(element)
        elif kind == "compartment":
            size = element.getSize() if element.isSetSize() else 1.0
            node = self._parameter(name, size, element, constant=True)
        elif kind == "parameter":
            value = element.getValue() if element.isSetValue() else math.nan
            node = self._parameter(name, value, element, constant=role(element) != "")
        else:
            node = build.number(stoichiometry(element))
        if not species and name not in self.rules:
            return node
        size = self.value(element.getCompartment(), True) if self.is_diluted(name) else build.one
        state = self.state_name(name)
        self.starts[state] = build("given", build("start", state), build("multiply", node, size))
        return build("divide", self.starts[state], size)

    def _initial_level(self, species: Any) -> int:
        counted = species.isSetInitialAmount()
        require(
            counted or species.isSetInitialConcentration(),
            f"{self.place(species)} has no initial value. Give it an initialConcentration or an "
            "initialAmount.",
        )
        level = species.getInitialAmount() if counted else species.getInitialConcentration()
        if counted == self.is_amount(species):
            return self.build.number(level)
        size = self.value(species.getCompartment(), at_start=True)
        return self.build("divide" if counted else "multiply", self.build.number(level), size)

    def _law(self, reaction: Any, at_start: bool) -> int:
        law = reaction.getKineticLaw()
        require(
            law is not None and law.isSetMath(),
            f"{self.place(reaction)} has no kinetic law, so it cannot be simulated. Add one.",
        )
        return self.formula(law, at_start, partial(self._local, reaction, at_start))

    def _local(self, reaction: Any, at_start: bool, name: str) -> int | None:
        law = reaction.getKineticLaw()
        element = law.getLocalParameter(name) or law.getParameter(name)
        if element is None:
            return None
        label = f"{reaction.getId()}.{name}"
        value = element.getValue() if element.isSetValue() else math.nan
        node = self._parameter(label, value, element, constant=False)
        return node if at_start else self._drivable(label, node)

    def _parameter(self, label: str, value: float, element: Any, constant: bool) -> int:
        require(not math.isnan(value), f"{self.place(element)} has no value. Give it one.")
        if element.getId() in self.rules and element is self.elements[element.getId()]:
            return self.build.number(value)
        self.parameters[label] = value
        if constant or math.isinf(value):
            self.constants.add(label)
        return self.build.marked(self.build("parameter", label), value >= 0)

    def _drivable(self, label: str, node: int) -> int:
        return self.build("given", self.build("dose", label), node)

    def _by_id(self, elements: list[Any], getter: str, claim: str) -> dict[str, Any]:
        found = {}
        for element in elements:
            name = getattr(element, getter)()
            require(
                name not in found,
                f"{self.path}, line {element.getLine()}: a second element {claim} {name}. Rename "
                "or remove one.",
            )
            found[name] = element
        return found


def changed_by(reaction: Any) -> list[tuple[Any, int]]:
    """A reaction's references to species, each with -1 for a reactant and 1 for a product."""
    reactants, products = reaction.getListOfReactants(), reaction.getListOfProducts()
    return [*((one, -1) for one in reactants), *((one, 1) for one in products)]


def stoichiometry(reference: Any) -> float:
    value = reference.getStoichiometry()
    return 1.0 if math.isnan(value) else value / reference.getDenominator()
