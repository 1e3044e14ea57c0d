"""Turns a condition into a circuit, with SQL's three-valued logic.

An expression becomes a table: for each value that it can take, the literal that says when it does.
The widest name of a comparison is never listed. Its range is halved until the comparison is the
same throughout each part.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, TypeAlias

from perfkb.errors import PerfkbError
from perfkb.expressions.circuit import FALSE, TRUE, Circuit
from perfkb.expressions.domains import Domain, Exact, Steps, joined, pairs
from perfkb.expressions.exact import Between, apply, bound, exactly
from perfkb.expressions.sums import MAX_TERMS, compared_sum
from perfkb.expressions.tree import Literal, Name, Node, Operation, children, names, walk
from perfkb.expressions.values import COMPARATORS, is_computed, unsupported

MAX_CASES = 200_000
MAX_CASES_IN_ALL = 400_000
_PARTS_PER_CASE = 8
"""Evaluating so many parts of an expression counts as one case."""
_CONDITIONS = ("not", "and", "or", "->", "between", *COMPARATORS)
_SWITCH = Domain((0, 1))
Table: TypeAlias = dict[Any, int]


def truth(circuit: Circuit, condition: Node) -> tuple[int, int]:
    """The literals for the condition being true, and being false. For null, neither holds."""
    return _Compiler(circuit, condition).truth(condition)


class _Compiler:
    def __init__(self, circuit: Circuit, condition: Node) -> None:
        self.circuit = circuit
        self.condition = condition
        self.cases = 0

    def truth(self, node: Node) -> tuple[int, int]:
        match node:
            case Name(name) if self.circuit.domains[name] == _SWITCH:
                return self.circuit.at(name, 1), self.circuit.at(name, 0)
            case Operation("not", (operand,)):
                return self.truth(operand)[::-1]
            case Operation("and" | "or" | "->" as operator, operands):
                parts = [self.truth(operand) for operand in operands]
                if operator == "->":  # a -> b is (not a) or b
                    parts[0] = parts[0][::-1]
                true, false = zip(*parts, strict=True)
                if operator == "and":
                    return self.circuit.all(true), self.circuit.any(false)
                return self.circuit.any(true), self.circuit.all(false)
            case Operation("between", (subject, low, high), span):
                sides = (
                    Operation(">=", (subject, low), span),
                    Operation("<=", (subject, high), span),
                )
                return self.truth(Operation("and", sides, span))
            case Operation("in", (subject, *listed), span) if listed:
                equalities = tuple(Operation("=", (subject, item), span) for item in listed)
                return self.truth(Operation("or", equalities, span))
        table = self._summed(node) or self._halved(node) or self._computed(node)
        for value in table:
            if value not in (None, 0, 1):
                message = f"expected true or false, but this can be {_shown(value)}"
                raise PerfkbError(message, span=node.span, hint="Compare it with a value.")
        true_one = table.get(1, FALSE)
        return true_one, table.get(0, FALSE) if None in table else -true_one

    def table(self, node: Node) -> Table:
        if isinstance(node, Operation) and node.operator in _CONDITIONS:
            true, false = self.truth(node)
            return self._merged([(1, true), (0, false), (None, self.circuit.all((-true, -false)))])
        return self._computed(node)

    def _computed(self, node: Node) -> Table:
        if isinstance(node, Name):
            domain = self.circuit.domains[node.name]
            self._spend(domain.positions)
            return {
                exactly(domain.at(at)): self.circuit.at(node.name, at)
                for at in range(domain.positions)
            }
        if not is_computed(node):
            raise unsupported(node)
        if isinstance(node, Operation) and node.operator in "+*" and len(node.operands) > 2:
            half = len(node.operands) // 2
            node = node._replace(
                operands=(_part(node, node.operands[:half]), _part(node, node.operands[half:]))
            )
        cases = self._cases([self.table(part) for part in children(node)])
        return self._merged((apply(node, values), literal) for values, literal in cases)

    def _summed(self, node: Node) -> Table | None:
        """A sum over switches against a number, as in `a + b + c <= 1` or `3 * a + 5 * b < 7`."""
        match node:
            case Operation(operator, (Operation("+", terms), Literal(float(limit)))):
                if operator in COMPARATORS and self._widest(node) is None:
                    holds = self._compared(terms, operator, limit)
                    return None if holds is None else {1: holds}
        return None

    def _compared(self, terms: tuple[Node, ...], comparator: str, limit: float) -> int | None:
        """The literal from a decision diagram or a totalizer, or None where neither applies."""
        tables = [self.table(term) for term in terms]
        if any(value is None or isinstance(value, str) for table in tables for value in table):
            return None
        is_count = all(table.keys() <= {0, 1} for table in tables)
        is_short = len(terms) <= MAX_TERMS and all(len(names(term)) <= 1 for term in terms)
        if is_short and not (is_count and limit <= 1):
            return compared_sum(self.circuit, tables, comparator, exactly(limit), self._spend)
        if is_count:
            return self._counted([table.get(1, FALSE) for table in tables], comparator, limit)
        return None

    def _counted(self, literals: list[int], comparator: str, limit: float) -> int:
        most = min(len(literals), math.floor(limit) + 1)
        self._spend(len(literals) * most)
        least = [*self.circuit.at_least(literals, most), FALSE]
        wanted = joined((k, k + 1) for k in range(most + 1) if COMPARATORS[comparator](k, limit))
        return self.circuit.any(
            [self.circuit.all((least[start], -least[stop])) for start, stop in pairs(wanted)]
        )

    def _widest(self, node: Node) -> str | None:
        domains = self.circuit.domains
        wide = [
            name
            for name in names(node)
            if domains[name].size > 2 or isinstance(domains[name].values, Steps)
        ]
        return max(sorted(wide), key=lambda name: domains[name].size, default=None)

    def _halved(self, node: Node) -> Table | None:
        name = self._widest(node)
        if name is None or isinstance(node, Name):
            return None
        domain = self.circuit.domains[name]
        tables: list[Table] = []
        function = self._function(node, name, tables)
        outcomes = []
        weight = math.ceil(sum(1 for _ in walk(node)) / _PARTS_PER_CASE)
        for values, literal in self._cases(tables):
            runs: dict[Any, list[tuple[int, int]]] = defaultdict(list)
            waiting = [(0, domain.size)]
            if domain.may_be_absent:
                waiting.insert(0, (domain.size, domain.positions))
            while waiting:
                self._spend(weight)
                start, stop = waiting.pop()
                low, high = exactly(domain.at(start)), exactly(domain.at(stop - 1))
                if stop - start == 1 or not isinstance(low, str):
                    value = function(low if stop - start == 1 else Between(low, high), values)
                    if not isinstance(value, Between):
                        runs[value].append((start, stop))
                        continue
                middle = (start + stop) // 2
                waiting += [(middle, stop), (start, middle)]
            tests = {value: self.circuit.test(name, joined(parts)) for value, parts in runs.items()}
            outcomes += [
                (value, self.circuit.all((literal, test))) for value, test in tests.items()
            ]
        return self._merged(outcomes)

    def _function(
        self, node: Node, name: str, tables: list[Table]
    ) -> Callable[[Any, tuple[Any, ...]], Any]:
        """The expression as a function of the name and of its other parts.

        The tables of those parts are added to `tables`.
        """
        if name not in names(node):
            tables.append(self.table(node))
            number = len(tables) - 1
            return lambda _, others: others[number]
        if isinstance(node, Name):
            return lambda value, _: value
        if not is_computed(node):
            raise unsupported(node)
        operands = children(node)
        if isinstance(node, Operation) and node.operator in "+*":
            rest = tuple(part for part in operands if name not in names(part))
            operands = tuple(part for part in operands if name in names(part))
            if rest:
                operands += (_part(node, rest),)
        parts = [self._function(part, name, tables) for part in operands]
        shape = node._replace(operands=operands) if isinstance(node, Operation) else node
        return lambda value, others: bound(shape, [part(value, others) for part in parts])

    def _cases(self, tables: list[Table]) -> Iterable[tuple[tuple[Any, ...], int]]:
        self._spend(math.prod(map(len, tables)))
        for case in itertools.product(*(table.items() for table in tables)):
            literal = self.circuit.all([literal for _, literal in case])
            if literal != FALSE:
                yield tuple(value for value, _ in case), literal

    def _merged(self, outcomes: Iterable[tuple[Any, int]]) -> Table:
        literals = defaultdict(list)
        for value, literal in outcomes:
            if literal != FALSE:
                literals[value].append(literal)
        return {
            value: self.circuit.any(cases) if len(literals) > 1 else TRUE
            for value, cases in literals.items()
        }

    def _spend(self, cases: int) -> None:
        self.cases += cases
        self.circuit.cases += cases
        if self.cases > MAX_CASES:
            message = f"this relates too many values: it has more than {MAX_CASES:,} cases"
        elif self.circuit.cases > MAX_CASES_IN_ALL:
            message = (
                "the conditions up to this one relate too many values: "
                f"more than {MAX_CASES_IN_ALL:,} cases"
            )
        else:
            return
        raise PerfkbError(
            message,
            span=self.condition.span,
            hint="Give the options fewer values, or a larger step.",
        )


def _shown(value: Exact | str) -> str:
    if isinstance(value, str):
        return repr(value)
    return f"{Decimal(value.numerator) / value.denominator:.6g}"


def _part(node: Operation, operands: tuple[Node, ...]) -> Node:
    return node._replace(operands=operands) if len(operands) > 1 else operands[0]
