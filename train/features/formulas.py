"""Users' own features: arithmetic on columns. A formula is parsed and walked, never executed."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shared.errors import InputError
from shared.tables.roles import find_column
from train.features.step import Step
from train.homes import Arrays, Homes

_MAX_CHARACTERS = 500
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS: dict[str, np.ufunc] = {
    "log": np.log,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
}


@dataclass
class Formulas(Step):
    formulas: dict[str, str]

    def transform(self, homes: Homes) -> Homes:
        for name, formula in self.formulas.items():
            if name in homes.numbers or name in homes.categories:
                raise InputError(f'features.formulas.{name}: there is already a column "{name}". Choose another name.')
            homes = homes.with_numbers({name: np.broadcast_to(evaluate(name, formula, homes.numbers), len(homes))})
        return homes

    def switch(self) -> str | None:
        return "formulas" if self.formulas else None


def evaluate(name: str, formula: str, numbers: Arrays) -> np.ndarray:
    """A formula's value for each row; NaN where it is not a finite number."""
    refusal = InputError(
        f"features.formulas.{name} is not arithmetic on columns. Use numbers, columns (in `backticks` unless they are "
        f"one word), + - * / ** and {', '.join(_FUNCTIONS)}, in at most {_MAX_CHARACTERS} characters."
    )

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return np.float64(number)
            case ast.Name(id=column) | ast.Constant(value=str() as column):
                source = f"features.formulas.{name}: the model's numeric input"
                return numbers[
                    find_column(column, numbers, source, "a number's role, which --role COLUMN=number gives")
                ]
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)](value(left), value(right))
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](value(operand))
            case ast.Call(ast.Name(id=function), args, []) if (
                function in _FUNCTIONS and len(args) == _FUNCTIONS[function].nin
            ):
                return _FUNCTIONS[function](*map(value, args))
        raise refusal

    if len(formula) > _MAX_CHARACTERS:
        raise refusal
    try:
        tree = ast.parse(re.sub("`([^`]*)`", lambda found: repr(found[1]), formula).strip(), mode="eval")
        with np.errstate(all="ignore"):
            result = value(tree.body)
    except (SyntaxError, ValueError, OverflowError, RecursionError) as error:
        raise refusal from error
    return np.where(np.isfinite(result), result, np.nan)
