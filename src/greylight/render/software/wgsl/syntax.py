"""WGSL as a tree. Statements and expressions are tuples that begin with their kind."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

Node = tuple[Any, ...]

_TOKEN = re.compile(
    r"//[^\n]*|/\*(?s:.*?)\*/|(0[xX][0-9a-fA-F]+[iu]?|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[iuf]?"
    r"|\w+|->|\+\+|--|&&|\|\||<<=?|>>=?|[-+*/%^&|<>=!]=|\S)"
)
_SHAPED = re.compile(r"vec\d|mat\dx\d")
_SPACES = "uniform", "storage"
_LOOSEST_FIRST = ("||", "&&", "|", "^", "&", "< > <= >= == !=", "<< >>", "+ -", "* / %")
_BINDS = {sign: rank for rank, signs in enumerate(_LOOSEST_FIRST) for sign in signs.split()}


def unsupported(what: str, mend: str = "") -> SyntaxError:
    """What the compiler lacks it refuses, and never guesses at."""
    return SyntaxError(f"WGSL: {what} is not supported by the software device. {mend}".strip())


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
    """Few types are checked: wgpu does that, and the tests run every shader through it too."""
    return _Parser(source).module()


def root_name(target: Node) -> str:
    """Of the variable that an assignment changes."""
    return str(target[1]) if target[0] == "name" else root_name(target[1])


def assigned_names(node: object) -> Iterator[str]:
    if isinstance(node, tuple) and node[:1] == ("set",):
        yield root_name(node[1])
    elif isinstance(node, tuple | list):
        for part in node:
            yield from assigned_names(part)


class _Parser:
    def __init__(self, source: str) -> None:
        self._tokens = [token for token in _TOKEN.findall(source) if token][::-1]

    def _next(self) -> str:
        return str(self._tokens.pop())

    def _takes(self, token: str) -> bool:
        if token == ">" and self._tokens[-1] in (">>", ">="):  # the end of a type
            self._tokens += self._next()[::-1]
        return self._tokens[-1] == token and bool(self._tokens.pop())

    def _expect(self, token: str) -> None:
        if not self._takes(token):
            raise SyntaxError(f"WGSL: expected {token} before {' '.join(self._tokens[:-12:-1])}")

    def _listed(self, read: Any, end: str) -> list[Any]:
        items = []
        while not self._takes(end):
            items.append(read())
            if not self._tokens[-1].startswith(end):
                self._expect(",")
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
                if self._takes("<") and (space := self._listed(self._next, ">")[0]) not in _SPACES:
                    raise unsupported(f"var<{space}>")
                slot = self._slot()._replace(marks=marks)
                module.resources[slot.name] = slot
                self._expect(";")
            elif word == "fn":
                name = self._next()
                module.functions[name] = self._function(marks)
            else:
                raise unsupported(word)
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
        name = self._next()
        of = tuple(self._listed(self._type, ">")) if self._takes("<") else ()
        if _SHAPED.fullmatch(name) and of and of[0].name.endswith("32"):
            return Type(name + of[0].name[0])  # vec3<f32> is vec3f
        return Type(name, of)

    def _block(self) -> list[Node]:
        self._expect("{")
        statements = []
        while not self._takes("}"):
            statements.append(self._statement())
        return statements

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
        if self._takes("loop"):
            match self._block():
                case *body, ("continuing", [*more, ("break if", done)]):
                    return "loop", body + more, done
            raise unsupported("a loop that does not end with `continuing { break if ...; }`")
        if self._takes("continuing"):
            return "continuing", self._block()
        if self._tokens[-1] in ("while", "switch", "continue", "{"):
            raise unsupported(self._next())
        statement = self._simple()
        self._expect(";")
        return statement

    def _simple(self) -> Node:
        if self._takes("let") or self._takes("var") or self._takes("const"):
            return self._declaration()
        if self._takes("return"):
            return "return", None if self._tokens[-1] == ";" else self._expression()
        if self._takes("break"):
            if not self._takes("if"):
                raise unsupported("break", "End the loop with `continuing { break if ...; }`.")
            return "break if", self._expression()
        if self._takes("discard"):
            return ("discard",)
        target = self._unary()
        if target[0] == "call":
            return target
        if (sign := self._next()) in ("++", "--"):
            return "set", target, ("binary", sign[0], target, ("number", "1"))
        value = self._expression()
        return "set", target, value if sign == "=" else ("binary", sign[:-1], target, value)

    def _declaration(self) -> Node:
        name, type_ = self._next(), self._type() if self._takes(":") else None
        if type_ and self._tokens[-1] == ";":
            return "declare", name, ("call", type_, [])
        self._expect("=")
        value = self._expression()
        return "declare", name, ("typed", type_, value) if type_ else value

    def _expression(self, least: int = 0) -> Node:
        left = self._unary()
        while _BINDS.get(sign := self._tokens[-1], -1) >= least:
            left = "binary", self._next(), left, self._expression(_BINDS[sign] + 1)
        return left

    def _unary(self) -> Node:
        if self._tokens[-1] in ("-", "!", "~", "&", "*"):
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
        if (token := self._tokens[-1]).removeprefix(".")[:1].isdigit():
            return "number", self._next()
        is_generic = token in ("bitcast", "array") or _SHAPED.fullmatch(token)
        called = self._type() if is_generic else Type(self._next())
        if self._takes("("):
            return "call", called, self._listed(self._expression, ")")
        return "name", called.name
