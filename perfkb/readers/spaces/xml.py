"""SPL Conqueror's variability model."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from perfkb.errors import PerfkbError, at_place, unknown
from perfkb.expressions.grammar import MAX_DEPTH
from perfkb.expressions.parser import parse_expression
from perfkb.expressions.tree import Call, Node, Operation, children, names
from perfkb.names import spell_name
from perfkb.readers.markup import parse_xml
from perfkb.spaces.feature_models import FeatureTree
from perfkb.spaces.limits import refuse_long, refuse_oversized
from perfkb.spaces.ranges import listed, stepped
from perfkb.spaces.space import Option, Space

_ARITHMETIC = ("nonBooleanConstraints", "numericConstraints", "mixedConstraints")
_SECTIONS = ("binaryOptions", "numericOptions", "booleanConstraints", *_ARITHMETIC)
_STEP_DECIMALS = 3
_QUOTED = 200
"""The most characters of a constraint that a message repeats."""
_CONNECTIVES = {"|": "or", "||": "or", "&": "and", "&&": "and", "=>": "->", "(": "(", ")": ")"}


def read(data: bytes) -> Space:
    model = parse_xml(io.BytesIO(data))
    if model.tag != "vm":
        message = f"a variability model of SPL Conqueror starts with <vm>, not <{model.tag}>"
        hint = "Measurements are read by: perfkb import" if model.tag == "results" else ""
        raise PerfkbError(message, hint=hint)
    for section in model:
        if section.tag not in _SECTIONS and len(section):
            raise unknown("section", section.tag, _SECTIONS)
    binary = model.findall("binaryOptions/*")
    stated = [
        (section.tag, constraint)
        for section in model
        if section.tag.endswith("Constraints")
        for constraint in section
    ]
    refuse_oversized("constraints", len(stated))
    refuse_long(_text(element) for _, element in stated)
    tree = FeatureTree()
    for element in binary:
        tree.add(_text(element, "name"), Option())
    _relate({_text(element, "name"): element for element in binary}, tree)
    for element in model.findall("numericOptions/*"):
        name = _text(element, "name")
        with at_place(f"option '{name}'"):
            tree.add(name, _numeric(name, element))
    for tag, element in stated:
        if not (written := _text(element)):
            continue
        if tag in _ARITHMETIC:
            tree.constrain(_arithmetic(element, tree))
        else:
            tree.constrain(_boolean(written, tree.options), written)
    return tree.space()


def _text(element: Element, tag: str = ".") -> str:
    found = element.find(tag)
    return "" if found is None else "".join(found.itertext()).strip()


def _relate(elements: Mapping[str, Element], tree: FeatureTree) -> None:
    """Add the constraints that options state: parents, implications, exclusions, alternatives."""
    parent_of = {name: _parent(element) for name, element in elements.items()}
    required = {name for name, element in elements.items() if not _is_optional(name, element)}
    excluded = _exclusions(elements)
    try:
        TopologicalSorter({name: [parent] for name, parent in parent_of.items()}).prepare()
    except CycleError as error:
        raise PerfkbError(f"the parents form a circle: {' -> '.join(error.args[1])}") from None
    position = {name: number for number, name in enumerate(elements)}
    chosen = set()
    for name, element in elements.items():
        parent = parent_of[name]
        if parent:
            tree.imply(name, spell_name(parent))
        # Required siblings that exclude each other are alternatives.
        rivals = set()
        if name in required:
            rivals = {other for other in excluded[name] & required if parent_of[other] == parent}
            members = tuple(sorted({name, *rivals}, key=position.__getitem__))
            if members not in chosen:
                chosen.add(members)
                tree.choose(parent, members, 1, 1)
        for other in sorted(excluded[name] - rivals, key=position.__getitem__):
            if position[other] > position[name]:
                tree.imply(name, f"not {spell_name(other)}")
        for implied in _lists(element, "impliedOptions"):
            tree.imply(name, _boolean(" | ".join(implied), elements))


def _parent(element: Element) -> str | None:
    parent = _text(element, "parent")
    return None if parent in ("", "root") else parent


def _exclusions(elements: Mapping[str, Element]) -> dict[str, set[str]]:
    """Return what each option excludes, both ways round. Refuse unknown names and parents."""
    excluded: dict[str, set[str]] = defaultdict(set)
    for name, element in elements.items():
        others = [other for group in _lists(element, "excludedOptions") for other in group]
        for other in (*others, _parent(element)):
            if other and other not in elements:
                raise unknown("binary option", other, elements).at(place=f"option '{name}'")
        for other in set(others) - {name}:
            excluded[name].add(other)
            excluded[other].add(name)
    return excluded


def _is_optional(name: str, element: Element) -> bool:
    word = _text(element, "optional").lower()
    if word not in ("true", "false", ""):
        raise PerfkbError(f"<optional> is True or False, not '{word}'", place=f"option '{name}'")
    return word == "true" and name != "root"


def _lists(element: Element, tag: str) -> Iterator[list[str]]:
    for entry in element.findall(f"{tag}/*") or element.findall(tag):
        if found := [name.strip() for name in _text(entry).split("|") if name.strip()]:
            yield found


def _numeric(name: str, element: Element) -> Option:
    """`deselectedFlag` is one more value, which means off. Constraints see it as that number."""
    option = Option("numeric", _values(name, element))
    if flag := _text(element, "deselectedFlag"):
        refuse_oversized("listed values", option.size)
        return Option("numeric", listed([*option.values, _number(flag)]))
    return option


def _values(name: str, element: Element) -> Sequence[float]:
    if values := [_number(text) for text in _text(element, "values").split(";") if text.strip()]:
        return listed(values)
    low, high, step = (_text(element, tag) for tag in ("minValue", "maxValue", "stepFunction"))
    if not (low and high and step):
        raise PerfkbError(
            "a numeric option needs <values>, or <minValue>, <maxValue> and <stepFunction>"
        )
    formula = parse_expression(_respelled(step, [name]))
    return stepped(_number(low), _number(high), formula, name, _STEP_DECIMALS)


def _number(text: str) -> float:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise PerfkbError(f"'{text.strip()}' is not a number")
    return int(text) if re.fullmatch(r"\s*-?[0-9]{1,40}\s*", text) else number


def _boolean(written: str, options: Collection[str]) -> str:
    words = []
    for word in filter(None, map(str.strip, re.split(r"(\|\|?|&&?|=>|[()])", written))):
        for _ in range(MAX_DEPTH):
            if word in options or not word.startswith(("!", "-")):
                break
            words.append("not")
            word = word[1:].strip()
        if word in options:
            words.append(spell_name(word))
        elif word:
            if word != "root" and word not in _CONNECTIVES:
                place = f"in the constraint {written[:_QUOTED]}"
                raise unknown("option", word[:_QUOTED], options).at(place=place)
            words.append(_CONNECTIVES.get(word, "true"))
    return " ".join(words)


def _arithmetic(element: Element, tree: FeatureTree) -> str:
    """Unless `req` is none, a constraint applies only where the binary options it names are on."""
    written = _text(element)
    req = element.get("req", "all").strip().lower()
    kind = element.get("exprKind", "pos").strip().lower()
    if req not in ("all", "none") or kind not in ("pos", "neg"):
        place = f"in the constraint {written[:_QUOTED]}"
        raise PerfkbError("`req` is all or none, and `exprKind` is pos or neg", place=place)
    with at_place("in a constraint"):
        condition = parse_expression(_respelled(written, tree.options))
        text = _with_zero_for_undefined(condition)
    if kind == "neg":
        text = f"not ({text})"
    guards = [name for name in sorted(names(condition)) if tree.options.get(name) == Option()]
    if req == "all" and guards:
        return f"{' and '.join(map(spell_name, guards))} -> {text}"
    return text


def _respelled(written: str, options: Collection[str]) -> str:
    """Return the formula with decimal points, quotes around odd names, and `log10(n)` for `[n]`."""

    def spelled(found: re.Match[str]) -> str:
        word = found[0]
        if word in options and not word.isdigit():
            return spell_name(word)
        return "1" if word == "root" else word

    text = re.sub(r"[\w.]+", spelled, " ".join(written.replace(",", ".").split()))
    return text.replace("[", "log10(").replace("]", ")")


def _with_zero_for_undefined(node: Node) -> str:
    """Return a constraint's text, with `log10(0)` and `x / 0` as 0, as SPL Conqueror has them.

    In perfkb's grammar both are null, and a comparison with null would exclude nothing.
    """
    parts = [_with_zero_for_undefined(child) for child in children(node)]
    match node:
        case Call("log10", (argument,)) if names(argument):
            text = f"log10({_one_for_zero(parts[0])})"
        case Operation("/", (_, divisor)) if names(divisor):
            text = f"({parts[0]} * ({parts[1]} != 0) / {_one_for_zero(parts[1])})"
        case _:
            return _around(node, parts)
    refuse_long([text])  # each level of nesting multiplies the length
    return text


def _one_for_zero(text: str) -> str:
    return f"({text} + ({text} = 0))"


def _around(node: Node, parts: list[str]) -> str:
    """Return the node as it was written, with these texts in place of its children."""
    source = node.span.source
    position = node.span.start
    pieces = []
    for child, part in zip(children(node), parts, strict=True):
        pieces += [source[position : child.span.start], part]
        position = child.span.end
    return "".join([*pieces, source[position : node.span.end]])
