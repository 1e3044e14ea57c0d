"""SPL Conqueror's variability model."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from xml.etree.ElementTree import Element

from perfkb.errors import PerfkbError, unknown
from perfkb.expressions.parser import MAX_DEPTH, parse_expression
from perfkb.expressions.tree import names
from perfkb.names import spell_name
from perfkb.readers.markup import parse_xml
from perfkb.readers.spaces.xml_arithmetic import respelled, with_zero_for_undefined
from perfkb.spaces.feature_models import FeatureTree
from perfkb.spaces.limits import refuse_long, refuse_oversized
from perfkb.spaces.ranges import listed, stepped
from perfkb.spaces.space import Option, Space

_ARITHMETIC = ("nonBooleanConstraints", "numericConstraints", "mixedConstraints")
_SECTIONS = ("binaryOptions", "numericOptions", "booleanConstraints", *_ARITHMETIC)
_STEP_DECIMALS = 3
_CONNECTIVES = {"|": "or", "||": "or", "&": "and", "&&": "and", "=>": "->", "(": "(", ")": ")"}


def read(data: bytes) -> Space:
    model, tree = parse_xml(data), FeatureTree()
    if model.tag != "vm":
        hint = "Measurements are read by: perfkb import" if model.tag == "results" else ""
        raise PerfkbError(
            f"a variability model of SPL Conqueror starts with <vm>, not <{model.tag}>", hint=hint
        )
    for section in model:
        if section.tag not in _SECTIONS and len(section):
            raise unknown("section", section.tag, _SECTIONS)
    binary = model.findall("binaryOptions/*")
    stated = [
        (section.tag, each)
        for section in model
        if section.tag.endswith("Constraints")
        for each in section
    ]
    refuse_oversized("constraints", len(stated))
    refuse_long(_text(element) for _, element in stated)
    for element in binary:
        tree.add(_text(element, "name"), Option())
    _relate({_text(element, "name"): element for element in binary}, tree)
    for element in model.findall("numericOptions/*"):
        name = _text(element, "name")
        try:
            tree.add(name, _numeric(name, element))
        except PerfkbError as error:
            raise error.at(place=f"option '{name}'") from None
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
    """The constraints that the options themselves state: parents, implications, exclusions and alternatives."""
    parents = {name: _text(element, "parent") for name, element in elements.items()}
    parent_of = {
        name: None if parent in ("", "root") else parent for name, parent in parents.items()
    }
    required = {name for name, element in elements.items() if not _is_optional(name, element)}
    excluded: dict[str, set[str]] = defaultdict(set)
    for name, element in elements.items():
        others = [
            other for each in _lists(element, "excludedOptions") for other in each if other != name
        ]
        for other in (*others, *filter(None, [parent_of[name]])):
            if other not in elements:
                raise unknown("binary option", other, elements).at(place=f"option '{name}'")
        for other in others:
            excluded[name].add(other)
            excluded[other].add(name)
    try:
        TopologicalSorter({name: [parent] for name, parent in parent_of.items()}).prepare()
    except CycleError as error:
        raise PerfkbError(f"the parents form a circle: {' -> '.join(error.args[1])}") from None
    order, chosen = {name: number for number, name in enumerate(elements)}.__getitem__, set()
    for name, element in elements.items():
        parent = parent_of[name]
        if parent:
            tree.imply(name, spell_name(parent))
        rivals = {
            other
            for other in excluded[name]
            if {name, other} <= required and parent_of[other] == parent
        }
        members = tuple(sorted({name, *rivals}, key=order))
        if name in required and members not in chosen:
            chosen.add(members)
            tree.choose(parent, members, 1, 1)
        for other in sorted(excluded[name] - rivals, key=order):
            if order(other) > order(name):
                tree.imply(name, f"not {spell_name(other)}")
        for implied in _lists(element, "impliedOptions"):
            tree.imply(name, _boolean(" | ".join(implied), elements))


def _is_optional(name: str, element: Element) -> bool:
    word = _text(element, "optional").lower()
    if word not in ("true", "false", ""):
        raise PerfkbError(f"<optional> is True or False, not '{word}'", place=f"option '{name}'")
    return word == "true" and name != "root"


def _lists(element: Element, tag: str) -> Iterator[list[str]]:
    for each in element.findall(f"{tag}/*") or element.findall(tag):
        if found := [name.strip() for name in _text(each).split("|") if name.strip()]:
            yield found


def _numeric(name: str, element: Element) -> Option:
    """`deselectedFlag` is one more value, which stands for off. Constraints see it as that number."""
    option = Option("numeric", _values(name, element))
    if flag := _text(element, "deselectedFlag"):
        refuse_oversized("listed values", option.size)
        return Option("numeric", listed([*option.values, _number(flag)]))
    return option


def _values(name: str, element: Element) -> Sequence[float]:
    if values := [_number(each) for each in _text(element, "values").split(";") if each.strip()]:
        return listed(values)
    low, high, step = (_text(element, tag) for tag in ("minValue", "maxValue", "stepFunction"))
    if not (low and high and step):
        raise PerfkbError(
            "a numeric option needs <values>, or <minValue>, <maxValue> and <stepFunction>"
        )
    formula = parse_expression(respelled(step, [name]))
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
                raise unknown("option", word[:200], options).at(
                    place=f"in the constraint {written[:200]}"
                )
            words.append(_CONNECTIVES.get(word, "true"))
    return " ".join(words)


def _arithmetic(element: Element, tree: FeatureTree) -> str:
    """Unless `req` is none, the constraint applies only where the binary options that it names are on."""
    text, place = (
        respelled(_text(element), tree.options),
        f"in the constraint {_text(element)[:200]}",
    )
    req, kind = (
        element.get("req", "all").strip().lower(),
        element.get("exprKind", "pos").strip().lower(),
    )
    if req not in ("all", "none") or kind not in ("pos", "neg"):
        raise PerfkbError("`req` is all or none, and `exprKind` is pos or neg", place=place)
    try:
        condition = parse_expression(text)
        named, text = names(condition), with_zero_for_undefined(condition)
    except PerfkbError as error:
        raise error.at(place="in a constraint") from None
    guards = [
        spell_name(name)
        for name in sorted(named)
        if req == "all" and tree.options.get(name) == Option()
    ]
    text = f"not ({text})" if kind == "neg" else text
    return f"{' and '.join(guards)} -> {text}" if guards else text
