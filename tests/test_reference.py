"""The public signatures and docstrings, and the page that is built from them."""

import ast
import builtins
import dataclasses
import inspect
import re
import symtable

import pytest

import grnjax as gj
from docs import build_api
from docs.docstrings import public, sections
from grnjax.data import aliases
from grnjax.data.expression import ExpressionFields
from grnjax.data.network import NetworkFields

NAMES = list(public())
DOCUMENTED = [*NAMES, *(member for entry in NAMES for member in entry.members)]
ARBITRARY = {
    # A method of the user's chooses its own tasks and details, and has settings of its own.
    "AbstractComputation.prepare": {"return"},
    "AbstractComputation.init": {"task"},
    "Network": {"method", "details", "fit_settings"},
}
NEVER_REFUSE = {"with_library_sizes", "with_batches", "scrambled", "shuffled_prior"}


def each(entries):
    return pytest.mark.parametrize("entry", entries, ids=[entry.name for entry in entries])


@each(NAMES)
def test_no_public_signature_holds_any(entry):
    found = []
    for one in [entry, *entry.methods]:
        types = {"return": one.returns} | {name: kind for name, kind, *_ in one.parameters}
        exempt = ARBITRARY.get(one.path, set())
        found += [
            f"{one.name}: {name}"
            for name, kind in types.items()
            if re.search(r"\bAny\b", kind) and name not in exempt
        ]
    assert not found


@each(DOCUMENTED)
def test_a_docstring_explains_each_parameter(entry):
    assert entry.sections[""]
    listed = {name for key in entry.meanings for name in key.split(", ")}
    wanted = {parameter.name for parameter in entry.parameters}
    if entry.borrows_from:
        assert f"`{entry.borrows_from}`" in entry.sections[""]
    elif entry not in NAMES and len(entry.sections) == 1:
        assert wanted <= set(re.findall(r"`(\w+)", entry.sections[""]))
    else:
        assert wanted <= listed
        fields = getattr(entry.kind, "__dataclass_fields__", ())
        assert listed <= {*wanted, *fields, *dir(entry.kind)}


@each([entry for entry in NAMES if not entry.kind])
def test_a_function_says_what_it_returns_and_raises_and_has_an_example(entry):
    raises = set() if entry.path in NEVER_REFUSE else {"Raises"}
    assert {"Returns", "Example", *raises} <= entry.sections.keys()
    assert entry.name in entry.sections["Example"]


def assigned_and_free(code):
    table = symtable.symtable(code, "example", "exec")
    assigned = {one.get_name() for one in table.get_symbols() if one.is_local()}
    scopes, free = [table], set()
    for scope in scopes:
        scopes += scope.get_children()
        free |= {one.get_name() for one in scope.get_symbols() if one.is_global()}
    return assigned, free - assigned - {*dir(builtins)}


@each([entry for entry in DOCUMENTED if "Example" in entry.sections])
def test_an_example_needs_only_the_shared_lines_and_keeps_their_names(entry):
    shared, _ = assigned_and_free(sections(gj.__doc__)["Example"])
    assigned, free = assigned_and_free(entry.sections["Example"])
    assert {name for name in free if not name.startswith("__")} <= shared
    assert not assigned & shared


@each([entry for entry in DOCUMENTED if entry.name.endswith(".published")])
def test_the_published_settings_are_those_that_the_docstring_states(entry):
    method = getattr(gj, entry.name.split(".")[1]).published()
    stated = re.findall(r'(\w+)=(\(.*?\)|".*?"|[\w.]*\w)', entry.sections[""])
    assert stated
    assert [(name, getattr(method, name)) for name, _ in stated] == [
        (name, ast.literal_eval(value)) for name, value in stated
    ]


def test_the_page_is_up_to_date():
    same = build_api.PAGE.read_text(encoding="utf-8") == build_api.page()
    assert same, "Run python -m docs.build_api."


def test_every_link_of_the_page_has_its_heading():
    page = build_api.page()
    headings = [build_api.anchor(text) for text in re.findall(r"^#{2,4} (.*)", page, re.MULTILINE)]
    assert len(set(headings)) == len(headings)
    assert set(re.findall(r"\]\(#(.*?)\)", page)) <= set(headings)


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return {one.name for one in parameters if one.kind is one.KEYWORD_ONLY}


def test_the_typed_keywords_are_those_of_what_they_are_passed_to():
    assert aliases.ReadOptions.__optional_keys__ == keywords(gj.read)
    assert aliases.InferOptions.__optional_keys__ == keywords(gj.infer) - {"prior"}
    fields = {field.name for field in dataclasses.fields(gj.Expression)}
    assert ExpressionFields.__optional_keys__ == fields - {"levels", "genes", "series"}
    assert NetworkFields.__optional_keys__ < {one.name for one in dataclasses.fields(gj.Network)}


def test_fit_shows_the_parameters_of_fit_network_and_its_own_result():
    shown = inspect.signature(gj.fit)
    assert shown.parameters == inspect.signature(gj.fit_network).parameters
    assert shown.parameters["holdout"].default == 0.2
    assert shown.return_annotation == "AbstractModel"


@pytest.mark.parametrize(
    ("verb", "arguments", "slip", "meant"),
    [
        ("fit", 1, "holdot", "holdout"),
        ("changes", 1, "sampels", "samples"),
        ("drivers", 2, "sampels", "samples"),
        ("activities", 2, "name", "names"),
        ("dependents", 1, "scales", "scale"),
        ("modules", 1, "gene", "genes"),
        ("complete", 2, "regulator", "regulators"),
        ("repeat", 1, "worker", "workers"),
    ],
)
def test_a_misspelt_keyword_is_refused_before_any_file_is_read(verb, arguments, slip, meant):
    with pytest.raises(TypeError, match=rf"^{verb}\(\).*'{slip}'.*Did you mean '{meant}'"):
        getattr(gj, verb)(*["no such file"] * arguments, **{slip: 1})
