"""Arithmetic on models: sums, differences and multiples."""

import math
from collections.abc import Sequence

from perfkb.answers.answer import Answer
from perfkb.errors import PerfkbError
from perfkb.expressions.tree import Operation
from perfkb.influence.model.model import combine
from perfkb.language.values import Value, is_model, scalar
from perfkb.questions.models.formulas import model_answer


def of_models(node: Operation, signs: list[float], operands: Sequence[Value]) -> Answer:
    """Combine models and numbers. `signs` are -1 for the operands that a sum subtracts."""
    models, numbers = [], []
    for sign, part, value in zip(signs, node.operands, operands, strict=True):
        if isinstance(value, Answer) and value.model:
            models.append((sign, value.model))
        elif isinstance(number := scalar(value, part.span), float):
            numbers.append(sign * number)
        else:
            raise PerfkbError("expected a model or a number", span=part.span)
    match node.operator, models:
        case "+", _:
            return model_answer(combine(models, sum(numbers)))
        case "negate", [(_, model)]:
            return model_answer(combine([(-1, model)]))
        case "*", [(_, model)]:
            return model_answer(combine([(math.prod(numbers), model)]))
        case "/", [(_, model)] if is_model(operands[0]) and numbers[0]:
            return model_answer(combine([(1 / numbers[0], model)]))
    raise PerfkbError(
        "models can be added, subtracted, and multiplied or divided by a number", span=node.span
    )
