"""WGSL as a tree. Statements and expressions are tuples that begin with their kind."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

Node = tuple[Any, ...]

_TOKEN = re.compile(
    r"//[^\n]*|(0x[0-9a-f]+u?|[0-9]+\.?[0-9]*(?:e[-+]?[0-9]+)?u?|\w+|->|\+\+|&&|\|\||<<|>>"
    r"|[-+*/&|<>=!]=|\S)"
)
_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "< > <= >= == !=", "<< >>", "+ -", "* / %")
_BINDS = {sign: rank for rank, signs in enumerate(_LOOSEST_FIRST) for sign in signs.split()}


class Type(NamedTuple):
    name: str
    of: tuple["Type", ...] = ()  # what stands between its angle brackets


class Slot(NamedTuple):
    """A member, a parameter, a result or a resource."""

    name: str
    type: Type
    marks: dict[str, str]  # attributes: `@location(2)` is {"location": "2"}


class Function(NamedTuple):
    parameters: list[Slot]
    result: Slot | None
    body: list[Node]
    workgroup: list[Node]


@dataclass
class Module:
    constants: dict[str, Node] = field(default_factory=dict)
    structs: dict[str, list[Slot]] = field(default_factory=dict)
    resources: dict[str, Slot] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)


@cache
def parse(source: str) -> Module:
    """It checks no types: wgpu does that, and the tests run every shader through it too."""
    return _Parser(source).module()


class _Parser:
    def __init__(self, source: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(source) if token][::-1]

    def _next(self) -> str:
        return str(self._tokens.pop())

    def _takes(self, token: str) -> bool:
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            raise SyntaxError(f"WGSL: expected {token} before {' '.join(self._tokens[:-12:-1])}")

    def _listed(self, read: Any, end: str) -> list[Any]:
        items = []
        while not self._takes(end):
            items.append(read())
            self._takes(",")
        return items

    def module(self) -> Module:
        module = Module()
        while self._tokens:
            marks, word = self._marks(), self._next()
            if word == "const":
                module.constants.update([self._declaration()[1:]])
                self._expect(";")
            elif word == "struct":
                name = self._next()
                self._expect("{")
                module.structs[name] = self._listed(self._slot, "}")
            elif word == "var":
                if self._takes("<"):
                    self._listed(self._next, ">")
                slot = self._slot()._replace(marks=marks)
                module.resources[slot.name] = slot
                self._expect(";")
            elif word == "fn":
                name = self._next()
                module.functions[name] = self._function(marks)
            else:
                raise SyntaxError(f"WGSL: {word} is not supported")
        return module

    def _function(self, marks: dict[str, str]) -> Function:
        self._expect("(")
        parameters, result = self._listed(self._slot, ")"), None
        if self._takes("->"):
            own = self._marks()
            result = Slot("", self._type(), own)
        sides = marks.get("workgroup_size", "1").split(",")
        workgroup = [_Parser(f"{side};")._expression() for side in sides]
        return Function(parameters, result, self._block(), workgroup)

    def _marks(self) -> dict[str, str]:
        marks = {}
        while self._takes("@"):
            name = self._next()
            marks[name] = ",".join(self._listed(self._next, ")")) if self._takes("(") else ""
        return marks

    def _slot(self) -> Slot:
        marks, name = self._marks(), self._next()
        self._expect(":")
        return Slot(name, self._type(), marks)

    def _type(self) -> Type:
        return Type(self._next(), tuple(self._listed(self._type, ">")) if self._takes("<") else ())

    def _block(self) -> list[Node]:
        self._expect("{")
        return self._listed(self._statement, "}")

    def _statement(self) -> Node:
        if self._takes("if"):
            condition, then, otherwise = self._expression(), self._block(), []
            if self._takes("else"):
                otherwise = [self._statement()] if self._tokens[-1] == "if" else self._block()
            return "if", condition, then, otherwise
        if self._takes("for"):
            self._expect("(")
            first, condition = self._statement(), self._expression()
            self._expect(";")
            step = self._simple()
            self._expect(")")
            return "for", first, condition, step, self._block()
        if self._takes("loop"):  # only one that ends with `continuing { break if ...; }`
            *body, ((_, condition),) = self._block()
            return "loop", body, condition
        if self._takes("continuing"):
            return tuple(self._block())
        statement = self._simple()
        self._expect(";")
        return statement

    def _simple(self) -> Node:
        if self._takes("let") or self._takes("var"):
            return self._declaration()
        if self._takes("return"):
            return "return", None if self._tokens[-1] == ";" else self._expression()
        if self._takes("break"):
            self._expect("if")
            return "break", self._expression()
        if self._takes("discard"):
            return ("discard",)
        target = self._unary()
        if target[0] == "call":
            return target
        if (sign := self._next()) == "++":
            return "set", target, ("binary", "+", target, ("number", "1"))
        value = self._expression()
        return "set", target, value if sign == "=" else ("binary", sign[0], target, value)

    def _declaration(self) -> Node:
        name = self._next()
        self._expect("=")
        return "declare", name, self._expression()

    def _expression(self, least: int = 0) -> Node:
        left = self._unary()
        while _BINDS.get(sign := self._tokens[-1], -1) >= least:
            left = "binary", self._next(), left, self._expression(_BINDS[sign] + 1)
        return left

    def _unary(self) -> Node:
        if self._tokens[-1] in ("-", "!", "~", "&"):
            return "unary", self._next(), self._unary()
        value = self._primary()
        while self._tokens[-1] in (".", "["):
            if self._next() == ".":
                value = "member", value, self._next()
            else:
                value = "index", value, self._expression()
                self._expect("]")
        return value

    def _primary(self) -> Node:
        if self._takes("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self._tokens[-1][0].isdigit():
            return "number", self._next()
        called = self._type() if self._tokens[-1] == "bitcast" else Type(self._next())
        if self._takes("("):
            return "call", called, self._listed(self._expression, ")")
        return "name", called.name
