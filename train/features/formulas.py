"""Users' own features: arithmetic on columns. A formula is parsed and walked, never executed."""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from shared.errors import InputError
from shared.tables.roles import find_column
from train.features.step import UnsupervisedStep
from train.rows.homes import Arrays, Homes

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


class Formulas(UnsupervisedStep, tag="formulas"):
    switch = "formulas"
    formulas: dict[str, str]

    def __init__(self, formulas: dict[str, str]) -> None:
        self.formulas = formulas

    @property
    def active(self) -> bool:
        return bool(self.formulas)

    def fit(self, homes: Homes) -> None:
        for name in self.formulas.keys() & homes.columns.keys():
            problem = f'features.formulas.{name}: there is already a column "{name}".'
            raise InputError(problem, "Choose another name.", column=name)

    def transform(self, homes: Homes) -> Homes:
        for name, formula in self.formulas.items():
            homes = homes.with_numbers({name: np.broadcast_to(evaluate(name, formula, homes.numbers), len(homes))})
        return homes


def evaluate(name: str, formula: str, numbers: Arrays) -> np.ndarray:
    """A formula's value for each row; NaN where it is not a finite number."""
    refusal = InputError(
        f"features.formulas.{name} is not arithmetic on columns.",
        "Use numbers, columns (in `backticks` unless they are "
        f"one word), + - * / ** and {', '.join(_FUNCTIONS)}, in at most {_MAX_CHARACTERS} characters.",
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
