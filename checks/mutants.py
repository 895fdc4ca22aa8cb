"""Break the limits, the lifecycle and the calibration on purpose, and see whether a test notices.

    make mutants ARGS="limits --count 20 --seed 1"

Each mutant is one small change, drawn from all that are possible in an area's modules. It is made
in memory, in a fork that runs the area's quick tests. No file is touched.
"""

import argparse
import ast
import copy
import importlib
import os
import random
import signal
import sys
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
CONTROL, HARDWARE = "src/ulna_control/test/test_", "src/ulna_hardware/test/test_"
AREAS = {
    "limits": (
        "ulna_control",
        "limiter laws.ramp laws.inequalities limits.collision limits.floor limits.lead",
        [f"{CONTROL}{name}.py" for name in ("limits", "limiter", "faults", "moves", "guard")],
    ),
    "lifecycle": (
        "ulna_control",
        "lifecycle manager parking",
        [f"{CONTROL}{name}.py" for name in ("lifecycle", "faults", "user_code", "who_commands")],
    ),
    "calibration": (
        "ulna_hardware.calibration",
        "judge record search sweep units",
        [f"{HARDWARE}{name}.py" for name in ("calibration_rules", "arm_calibration")],
    ),
}
"""For each, a package, its modules, and the tests that are run."""
TOO_SLOW = "not official_meshes"
TIME_LIMIT = 60
"""Seconds of CPU, after which a mutant counts as killed by a hang."""
_PAIRS = (
    *((ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.And, ast.Or), (ast.Eq, ast.NotEq)),
    *((ast.Lt, ast.GtE), (ast.Gt, ast.LtE), (ast.Is, ast.IsNot), (ast.In, ast.NotIn)),
    ("min", "max"),
    ("minimum", "maximum"),
    ("any", "all"),
)
OPPOSITE = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def broken(node):
    """Return a changed copy of a node, or None if there is no way to change it."""
    changed = copy.copy(node)
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in OPPOSITE:
            changed.op = OPPOSITE[type(op)]()
        case ast.Compare(ops=[op, *others]) if type(op) in OPPOSITE:
            changed.ops = [OPPOSITE[type(op)](), *others]
        case ast.Name(id=name) if name in OPPOSITE:
            changed.id = OPPOSITE[name]
        case ast.Attribute(attr=name) if name in OPPOSITE:
            changed.attr = OPPOSITE[name]
        case ast.Constant(value=bool(value)):
            changed.value = not value
        case ast.UnaryOp(op=ast.Not() | ast.USub(), operand=operand):
            return operand
        case ast.Call(func=ast.Name(id="abs") | ast.Attribute(attr="abs"), args=[operand]):
            return operand
        case ast.If():
            changed.test = ast.Constant(False)
        case ast.Expr(value=ast.Call()) | ast.Assign(targets=[ast.Attribute()]):
            return ast.Pass()
        case _:
            return None
    return changed


def places(tree):
    """The nodes that can be changed, but for those in annotations and assertions."""
    for name, value in ast.iter_fields(tree):
        for node in value if isinstance(value, list) else [value]:
            if isinstance(node, ast.AST) and name not in (
                "annotation",
                "returns",
                "decorator_list",
            ):
                if isinstance(node, ast.Assert) or getattr(node, "arg", "") == "strict":
                    continue
                yield from [node] * (broken(node) is not None)
                yield from places(node)


class Mutant(ast.NodeTransformer):
    """One change to a module. In `sys.meta_path`, it has the module imported so."""

    def __init__(self, module, tree, node):
        self.module, self._tree, self._node = module, tree, node

    def visit(self, node):
        return broken(node) if node is self._node else self.generic_visit(node)

    def find_spec(self, name, path, target=None):
        if name != self.module:
            return None
        spec, tree = (
            PathFinder.find_spec(name, path),
            ast.fix_missing_locations(self.visit(self._tree)),
        )
        spec.loader = SourceFileLoader(name, spec.origin)
        spec.loader.get_code = lambda _: compile(tree, spec.origin, "exec")
        return spec

    def __str__(self):
        old, new = (ast.unparse(n).partition("\n")[0] for n in (self._node, broken(self._node)))
        return f"{self.module}:{self._node.lineno}: {old}  ->  {new}"


def mutants_of(package, modules):
    for module in (f"{package}.{name}" for name in modules.split()):
        path = ROOT / "src" / module.split(".")[0] / f"{module.replace('.', '/')}.py"
        tree = ast.parse(path.read_text())
        yield from (Mutant(module, tree, node) for node in places(tree))


def passes(tests, mutant=None):
    if not (child := os.fork()):
        sys.meta_path[:0] = [mutant] if mutant else []
        if mutant:
            os.dup2(silent := os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(silent, 2)
        signal.setitimer(signal.ITIMER_PROF, TIME_LIMIT)
        status = pytest.main(["-xq", "--tb=no", "--assert=plain", "-k", TOO_SLOW, *tests])
        sys.stdout.flush()
        os._exit(status)
    return os.waitpid(child, 0)[1] == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("area", choices=AREAS)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    os.chdir(ROOT)
    os.environ["ULNA_PLAIN_PYTHON"] = "1"
    for library in ("hypothesis", "mujoco", "pinocchio", "pydantic.main", "yaml"):
        importlib.import_module(library)  # once, and not in each fork
    package, modules, tests = AREAS[given.area]
    if not passes(tests):
        return "the tests fail with no mutant"
    possible = list(mutants_of(package, modules))
    sample = random.Random(given.seed).sample(possible, min(given.count, len(possible)))
    killed = 0
    for mutant in sample:
        survived = passes(tests, mutant)
        killed += not survived
        print("SURVIVED" if survived else "killed  ", mutant, flush=True)
    print(f"{given.area}: {killed} of {len(sample)} killed, drawn from {len(possible)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
