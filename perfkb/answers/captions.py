"""What an answer rests on, as data and as a sentence."""

from collections.abc import Iterable, Mapping
from typing import Any

from perfkb.errors import counted, some
from perfkb.names import spell_number

Context = Mapping[str, Any]
COUNTS = {
    "mixed": ("mixed outcome", "weighted by share"),
    "wrong": ("wrong answer", ""),
    "disputed": ("disputed answer", "counted as unverified"),
    "filled": ("missing run", "counted as worst"),
    "dropped": ("instance", "dropped for missing runs"),
    "absent": ("missing run", "left out"),
}
"""What a context counts where there are any: each with its noun, and what became of them."""
_DERIVED = {
    "written": "a formula written by hand",
    "difference": "a difference of models",
    "ratio": "a ratio of models on the log scale",
    "combination": "a combination of models",
}


def shared(contexts: Iterable[Context]) -> dict[str, Any]:
    """One context for an answer that rests on several: what they agree on, and each of them as `parts`."""
    distinct: list[Context] = []
    for context in contexts:
        distinct += [context] if context and context not in distinct else []
    if len(distinct) < 2:
        return dict(*distinct)
    return {**agreed(distinct), "parts": distinct}


def agreed(contexts: list[Context]) -> dict[str, Any]:
    return {key: value for key, value in contexts[0].items() if all(c.get(key) == value for c in contexts)}


def caption(context: Context) -> str:
    """One line per basis, then the notes."""
    lines = [line for part in context.get("parts", [context]) for line in _lines(part)]
    return "\n".join(dict.fromkeys(filter(None, [*lines, *context.get("notes", [])])))


def _lines(context: Context) -> list[str]:
    if "of" in context:
        method = context["method"]
        head = f"projected onto {some(context['onto'], 8)}" if method == "projection" else _DERIVED[method]
        return [head, *(f"  {line}" for part in context["of"] for line in _lines(part))]
    named = [f"{name} = {some(members, 5)}" for name, members in context.get("sets", {}).items()]
    return ["; ".join(filter(None, [_basis(context), _method(context)])), *named, *context.get("notes", [])]


def _basis(context: Context) -> str:
    parts = [str(context[key]) for key in ("dataset", "criterion") if context.get(key)]
    if context.get("cutoff"):
        parts.append(f"cutoff {spell_number(context['cutoff'])} s")
    parts += [f"{key} {context[key]}" for key in ("where", "among") if key in context]
    parts += [counted(context[f"{noun}s"], noun) for noun in ("instance", "algorithm") if f"{noun}s" in context]
    if "by" in context:
        parts.append(f"in {counted(context['groups'], 'group')} by {', '.join(context['by'])}")
    if "repetitions" in context:
        parts.append(f"{context['repetitions']} of repetitions")
    for key, (noun, fate) in COUNTS.items():
        if context.get(key):
            parts.append(f"{counted(context[key], noun)} {fate}".strip())
    return ", ".join(parts)


def _method(context: Context) -> str:
    method = context.get("method")
    if "error" not in context:
        return _DERIVED.get(method or "", method or "")
    error = f"{context['error']:.2%}" if context["error_kind"] == "relative" else f"{context['error']:.3g}"
    return f"{method}, {error} mean {context['error_kind']} error on unseen configurations"
