"""A small model for each feature of SBML, as the arguments of `files.sbml`."""

AMOUNT = {"hasOnlySubstanceUnits": "true"}
FUNCTIONS = (
    "abs(-A) + exp(-A) + ln(A + 1) + log10(A + 1) + log(2, A + 1) + sqrt(A) + root(3, A) + pi",
    "sin(A) + cos(A) + tan(A / 4) + sinh(A) + cosh(A) + tanh(A) + exponentiale + avogadro / 1e24",
    "asin(A / 4) + acos(A / 4) + atan(A) + arcsinh(A) + arccosh(A + 2) + arctanh(A / 4)",
    "sec(A / 4) + csc(A + 1) + cot(A + 1) + sech(A) + csch(A + 1) + coth(A + 1)",
    "arcsec(A + 2) + arccsc(A + 2) + arccot(A + 2) + arcsech(A / 4) + arccsch(A) + arccoth(A + 2)",
    "floor(3.1 * A) + ceil(3.1 * A) + max(A, 0.5, 0.2) + min(A, 0.5) + (A - 2)^3 + 1e-1",
    "rem(-7 * A, 2.1) + quotient(7 * A, 2.1) + factorial(3)",
    "piecewise(1, A > 0.7 && A <= 2, 2, xor(A < 0.3, A < 0.2) || A == 9, 3, !(A >= 0.1), 4)",
    "piecewise(1, implies(A > 0.5, A != A), 2) + piecewise(1, true, 0) + piecewise(1, false, 0)",
)

FEATURES = {
    "compartments and amounts": {
        "sizes": {"cell": 2.5, "nucleus": 0.3},
        "species": {
            "A": {"initialAmount": 4},
            "B": {"initialConcentration": 1, "compartment": "nucleus"},
            "C": {"initialConcentration": 2, **AMOUNT},
            "D": {"initialAmount": 1, "compartment": "nucleus", **AMOUNT},
        },
        "reactions": [
            ("2 A -> B", "cell * A^2 - 0.2 * nucleus * B"),
            ("B + C -> 1.5 D + C", "0.1 * B * C"),
            ("C -> ", "0.3 * C"),
        ],
    },
    "boundary and constant species": {
        "species": {
            "A": 0,
            "source": {"initialConcentration": 2, "boundaryCondition": "true"},
            "enzyme": {"initialConcentration": 3, "constant": "true"},
            "feed": {"initialConcentration": 1, "boundaryCondition": "true"},
        },
        "sizes": {"cell": 2},
        "rules": {"feed'": "-0.3 * feed"},
        "reactions": [("source -> A", "source * enzyme"), ("feed + A -> ", "feed * A")],
    },
    "local parameters and functions": {
        "level": (2, 4),
        "species": {"A": 1, "B": 0},
        "parameters": {"k": 0.5, "n": 2.5},
        "functions": {
            "hill": "lambda(k, x, x^k / (1 + x^k))",
            "twice": "lambda(x, n, 2 * hill(n, x))",
        },
        "reactions": [
            ("A -> B", "k * A", {"k": 2}),
            ("B -> A", "k * twice(B, n)"),
            (" -> A", "B * 0.1", {"B": 3}),
        ],
    },
    "rules in any order": {
        "level": (3, 1),
        "species": {"A": 1, "total": {}, "B": 0.5},
        "parameters": {"p": 2, "q": None, "flux": None},
        "sizes": {"cell": 3},
        "rules": {
            "q": "total / 2 + p",
            "total": "A + B",
            "p'": "-p * A",
            "B'": "q - B",
            "flux": "R0",
        },
        "reactions": [("A -> ", "0.2 * q * A")],
    },
    "initial assignments": {
        "species": {"A": {}, "B": {"initialAmount": 3}},
        "parameters": {"k": 7, "k0": 0.2, "total": None, "r": None},
        "rules": {"r": "2 * k + time"},
        "starts": {"A": "r + B", "k": "2 * k0", "cell": "5 * k", "total": "A + B"},
        "reactions": [("A -> ", "k * A"), (" -> B", "total - A - B")],
    },
    "piecewise and time": {
        "species": {"A": 0, "B": 1},
        "parameters": {"on": 1.3, "light": None},
        "rules": {"light": "piecewise(1, time - 2 * floor(time / 2) < 0.7, 0)"},
        "reactions": [
            (" -> A", "light + piecewise(2, time >= on && time < 3.1, 0) + sin(time)^2"),
            ("A -> ", "A"),
            ("B -> ", "piecewise(A * B, B > 0.5, 0.1 * B)"),
        ],
    },
    "compartments that grow": {
        "sizes": {"cell": 2, "vacuole": 1},
        "species": {
            "A": 1,
            "B": {"initialAmount": 1, "compartment": "vacuole"},
            "C": {"initialAmount": 1, **AMOUNT},
            "E": {"initialConcentration": 2, "boundaryCondition": "true"},
        },
        "rules": {"cell'": "0.2 * cell * A", "vacuole": "1 + time + C"},
        "reactions": [("A -> B", "cell * A * E / 5"), ("C -> A", "C / 2")],
    },
    "stoichiometry by rule, and conversion factors": {
        "species": {"A": 2, "B": {"initialConcentration": 0, "conversionFactor": "own"}, "C": 0},
        "parameters": {"own": 3, "all": 0.5},
        "model": {"conversionFactor": "all"},
        "starts": {"m": "2 * own"},
        "reactions": [("A -> m B + C", "A"), ("C -> ", "m * C / 10")],
    },
    "stoichiometry math": {
        "level": (2, 4),
        "species": {"A": 2, "B": 0},
        "parameters": {"m": 2.5},
        "reactions": [("A -> m B", "A")],
    },
    "nanomolar levels": {
        "species": {"A": 1e-9, "B": 0},
        "reactions": [("2 A -> B", "1e9 * A^2"), ("B -> ", "1e-9 * B / (1e-10 + B)")],
    },
}
