"""`make mutate`: takes each check out of the rule, the projection and the backup, and waits for a red test.

A pytest plugin. Every condition in FILES is compiled with a switch, so that one process tries all mutants.
A first pass notes which tests a mutant would make a difference to, and only those run against it.
"""

import ast
import signal
import sys
import time
from collections import defaultdict
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol

ROOT = Path(__file__).parents[2]
FILES = (
    "crystalline_web/access/rule.py",
    "reflection/judge.py",
    "reflection/records.py",
    "reflection/projection.py",
    "reflection/outgoing.py",
    "reflection/backup/plan.py",
    "reflection/backup/actions/push.py",
)
# Mutants that no test can tell from the original, each with the reason on the line above it.
HARMLESS = Path(__file__).with_name("harmless_mutants.txt")
_SECONDS = 120

mutants: dict[str, int] = {}
reached: set[str] = set()
active = None


def switch(name, forced, value):
    """Stands around each check."""
    if bool(value) == forced:
        return value
    reached.add(name)
    return forced if name == active else value


class Switches(ast.NodeTransformer):
    """A branch is never taken, a filter lets all through, and an operand of `and` or `or` is left out."""

    def __init__(self, file):
        self.file, self.function = file, ""

    def around(self, node, forced):
        name = f"{self.file} {self.function}: {ast.unparse(node)} -> {forced}"
        while name in mutants:
            name += " again"
        mutants[name] = node.lineno
        arguments = [ast.Constant(name), ast.Constant(forced), self.visit(node)]
        return ast.copy_location(ast.Call(ast.Name("__switch__", ast.Load()), arguments, []), node)

    def visit_FunctionDef(self, node):
        outer, self.function = self.function, node.name
        self.generic_visit(node)
        self.function = outer
        return node

    def visit_If(self, node):
        test, node.test = node.test, ast.Constant(True)
        self.generic_visit(node)
        node.test = self.condition(test, False)
        return node

    visit_IfExp = visit_If

    def visit_comprehension(self, node):
        filters, node.ifs = node.ifs, []
        self.generic_visit(node)
        node.ifs = [self.condition(test, True) for test in filters]
        return node

    def visit_Return(self, node):
        if isinstance(node.value, ast.BoolOp | ast.Compare) and self.function in self.predicates:
            node.value = self.condition(node.value, True)
            return node
        return self.generic_visit(node)

    def visit_BoolOp(self, node):
        """One that is no branch's condition. An `or` there mostly gives a default, and checks nothing."""
        return self.condition(node, True) if isinstance(node.op, ast.And) else self.generic_visit(node)

    def visit_Module(self, node):
        functions = (one for one in ast.walk(node) if isinstance(one, ast.FunctionDef) and one.returns)
        self.predicates = {one.name for one in functions if ast.unparse(one.returns) == "bool"}
        return self.generic_visit(node)

    def condition(self, node, forced):
        if not isinstance(node, ast.BoolOp):
            return self.around(node, forced)
        node.values = [self.condition(value, isinstance(node.op, ast.And)) for value in node.values]
        return node


def _get_code(loader, module, plain=SourceFileLoader.get_code):
    """Mutated code never reaches `__pycache__`."""
    file = loader.path.removeprefix(f"{ROOT}/")
    if file not in FILES:
        return plain(loader, module)
    tree = Switches(file).visit(ast.parse(Path(loader.path).read_text()))
    sys.modules[module].__switch__ = switch
    return compile(ast.fix_missing_locations(tree), loader.path, "exec")


SourceFileLoader.get_code = _get_code


def _too_slow(*_):
    pytest.fail("it does not end")


def _passes(test):
    """The session's fixtures stay, since the next test is always one of the same session."""
    stay = type("Next", (), {"listchain": lambda self: [test.session]})()
    signal.alarm(_SECONDS)
    reports = runtestprotocol(test, log=False, nextitem=stay)
    signal.alarm(0)
    return not any(report.failed for report in reports)


def _covering(tests):
    """By mutant, the tests that it makes a difference to, each with its cost."""
    found = defaultdict(dict)
    for test in tests:
        reached.clear()
        began = time.process_time()
        if not _passes(test):
            pytest.exit(f"{test.nodeid} fails without a mutant", 1)
        for name in reached:
            found[name][test] = time.process_time() - began
    return found


def pytest_addoption(parser):
    parser.addoption("--mutants", default="", help="only those whose name holds this text")
    parser.addoption("--tries", type=int, default=None, help="the most tests to run against one mutant")


def pytest_runtestloop(session):
    global active
    signal.signal(signal.SIGALRM, _too_slow)
    covering, kills, survivors = _covering(session.items), defaultdict(int), []
    harmless = set(HARMLESS.read_text().splitlines())
    chosen = [name for name in mutants if session.config.option.mutants in name and name not in harmless]
    for active in chosen:
        file, costs = active.partition(" ")[0], covering[active]
        likeliest = sorted(costs, key=lambda test: costs[test] / (1 + kills[file, test]) ** 2)
        killer = next((test for test in likeliest[: session.config.option.tries] if not _passes(test)), None)
        kills[file, killer] += 1
        survivors += [active] * (killer is None)
        verdict = f"red in {killer.name}" if killer else f"SURVIVED ({len(costs)} tests reach it)"
        print(f"{active} [line {mutants[active]}] {verdict}", flush=True)
    active = None
    print(
        f"{len(chosen)} mutants, {len(survivors)} survived; {len(harmless & set(mutants))} listed as harmless"
    )
    session.testsfailed = len(survivors)
    return True
