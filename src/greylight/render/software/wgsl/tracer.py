"""Runs a shader's tree on numbers that are not yet known, which writes its code.

Every call is inlined and every `for` unrolled. An `if` on constants keeps one side. Any other runs
both, and chooses between their results lane by lane.
"""

from collections import ChainMap
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files

from greylight.render.software.wgsl import memory, values
from greylight.render.software.wgsl.code import Code, Number
from greylight.render.software.wgsl.memory import Place
from greylight.render.software.wgsl.primitives import PRIMITIVES
from greylight.render.software.wgsl.syntax import Module, Node, Type, parse
from greylight.render.software.wgsl.values import AXES, Cells, Value, binary, each, scalars, unary

Scope = ChainMap[str, Value]
_RESULT = " result"  # no name of a shader's


@cache
def library() -> Module:
    return parse((files(__package__) / "library.wgsl").read_text("utf-8"))


class Tracer:
    def __init__(
        self, code: Code, module: Module, resource: Callable[[str], Value], alive: Number,
        derivative: Callable[[int, Value], Value] | None = None,
    ) -> None:  # fmt: skip
        """`resource` gives one by name. `derivative` gives a value's, along x (0) or y (1)."""
        self._code, self._module, self._resource = code, module, resource
        self._derivative, self._depth = derivative, 0
        self._guard: Value = True  # the lanes that the `if`s and loops round a statement let in
        self.alive = alive  # those that have neither been discarded nor returned early

    def call(self, name: str, *arguments: Value, module: Module | None = None) -> Value:
        """A function of the shader's, or of another module."""
        outer, self._module = self._module, module or self._module
        function = self._module.functions[name]
        pairs = zip(function.parameters, arguments, strict=True)
        scope: Scope = ChainMap({s.name: values.coerced(s.type, value) for s, value in pairs})
        self._depth += 1
        self._run(function.body, scope)
        self._depth, self._module = self._depth - 1, outer
        return function.result and values.coerced(function.result.type, scope[_RESULT])

    def _active(self) -> Number:
        return self._code.binary("&", self.alive, self._guard)

    def _run(self, statements: list[Node], scope: Scope) -> None:
        scope = scope.new_child()
        for statement in statements:
            if _RESULT not in scope:
                self._statement(statement, scope)

    def _statement(self, statement: Node, scope: Scope) -> None:
        match statement:
            case "declare", name, value:
                scope[name] = self.value(value, scope)
            case "set", target, value:
                self._assign(target, self.value(value, scope), scope)
            case "return", value if value:
                scope.maps[-1][_RESULT] = self.value(value, scope)
            case ("discard",) | ("return", None) if statement[0] == "discard" or self._depth == 1:
                self.alive = binary(
                    self._code, "&", self.alive, unary(self._code, "!", self._guard)
                )
            case "if", condition, then, otherwise:
                self._branch(self.value(condition, scope), then, otherwise, scope)
            case "for", first, condition, step, body:
                self._statement(first, scope := scope.new_child())
                while self._known(self.value(condition, scope)):
                    self._run([*body, step], scope)
            case "loop", body, condition:
                self._loop(body, condition, scope)
            case "call", *_:
                self.value(statement, scope)
            case _:
                raise SyntaxError(f"WGSL: {statement[0]} is not supported here")

    @staticmethod
    def _known(condition: Value) -> bool:
        if not isinstance(condition, bool):
            raise SyntaxError("WGSL: a `for` must count between constants")
        return condition

    def _assign(self, target: Node, value: Value, scope: Scope) -> None:
        if (name := _root(target)) not in scope:
            self._reference(target, scope).write(value, self._active())
        elif target[0] == "name":
            next(own for own in scope.maps if name in own)[name] = value
        elif isinstance(whole := self.value(target[1], scope), dict):
            self._assign(target[1], whole | {target[2]: value}, scope)
        else:
            axis = AXES[target[2]]
            self._assign(target[1], (*whole[:axis], value, *whole[axis + 1 :]), scope)

    def _branch(self, condition: Value, then: list[Node], other: list[Node], scope: Scope) -> None:
        if isinstance(condition, bool):
            return self._run(then if condition else other, scope)
        code, guard, ends = self._code, self._guard, []
        for side, flags in ((other, unary(code, "!", condition)), (then, condition)):
            self._guard = binary(code, "&", guard, flags)
            ends.append(ChainMap(*map(dict, scope.maps)))
            self._run(side, ends[-1])
            if _RESULT in ends[-1]:
                raise SyntaxError("WGSL: a value may be returned early only on constants")
        self._guard = guard
        for name in _assigned(then + other, scope):
            merged = each(code.select, ends[0][name], ends[1][name], condition)
            self._assign(("name", name), merged, scope)

    def _loop(self, body: list[Node], done: Node, scope: Scope) -> None:
        """It goes round until the last lane is done. Those done sooner keep what they had."""
        code, guard, names = self._code, self._guard, _assigned(body, scope)
        cells = Cells(code, each(code.widened, [self._active(), *(scope[name] for name in names)]))
        start = code.loop()
        self._guard, *before = cells.kept()
        inner = ChainMap({}, dict(zip(names, before, strict=True)), *scope.maps)
        for statement in body:
            self._statement(statement, inner)
        after = each(code.select, before, [inner[name] for name in names], self._guard)
        going = code.binary("&", self._guard, unary(code, "!", self.value(done, inner)))
        cells.keep([going, *after])
        code.again(start, going)
        self._guard = guard
        for name, value in zip(names, after, strict=True):
            self._assign(("name", name), value, scope)

    def value(self, expression: Node, scope: Scope) -> Value:
        found = self._reference(expression, scope)
        return found.read() if isinstance(found, Place) else found

    def _reference(self, expression: Node, scope: Scope) -> Value:
        """As `value`, but what is in a buffer is left there."""
        match expression:
            case "number", text:
                return values.literal(text)
            case "name", name:
                return self._named(name, scope)
            case "member", whole, name:
                found = self._reference(whole, scope)
                if isinstance(found, Place):
                    found = found.read() if values.numeric(found.type) else found.member(name)
                    if isinstance(found, Place):
                        return found
                if isinstance(found, dict):
                    return found[name]
                return values.packed([found[AXES[letter]] for letter in name])
            case "index", whole, index:
                found, at = self._reference(whole, scope), self.value(index, scope)
                return found.element(at) if isinstance(found, Place) else found[at]
            case "unary", "&", operand:
                return self._reference(operand, scope)
            case "unary", sign, operand:
                return unary(self._code, sign, self.value(operand, scope))
            case "binary", sign, left, right:
                first = self.value(left, scope)
                if (sign == "&&" and first is False) or (sign == "||" and first is True):
                    return first
                sign = sign[0] if sign in ("&&", "||") else sign
                return binary(self._code, sign, first, self.value(right, scope))
            case "call", ("atomicAdd", _), [counter, step]:
                place = self._reference(counter, scope)
                return place.count_up(self.value(step, scope), self._active())
        return self._called(expression[1], [self.value(part, scope) for part in expression[2]])

    def _named(self, name: str, scope: Scope) -> Value:
        if name in scope:
            return scope[name]
        if name in self._module.constants:
            return self.value(self._module.constants[name], ChainMap())
        return name == "true" if name in ("true", "false") else self._resource(name)

    def _called(self, called: Type, arguments: list[Value]) -> Value:
        code, name = self._code, called.name
        if name in self._module.functions:
            return self.call(name, *arguments)
        if name in PRIMITIVES:
            return PRIMITIVES[name](code, *arguments)
        for overload in (f"{name}{len(arguments)}", name):
            if overload in library().functions:
                return self.call(overload, *arguments, module=library())
        if name == "bitcast" and (shape := values.numeric(called.of[0])):
            return each(lambda part: code.reinterpreted(part, shape[0]), *arguments)
        if name in ("dpdx", "dpdy") and self._derivative:
            return self._derivative(name == "dpdy", *arguments)
        if name == "write_words":
            pointer, offset, words = arguments
            return memory.write(code, pointer, offset, code.alike(*scalars(words)), self._active())
        if values.numeric(called) or name in self._module.structs or name[:3] in ("mat", "arr"):
            return values.constructed(code, self._module, called, arguments)
        raise SyntaxError(f"WGSL: {name} is not supported. It could be added to library.wgsl")


def _root(target: Node) -> str:
    return str(target[1]) if target[0] == "name" else _root(target[1])


def _assigned(statements: list[Node], scope: Scope) -> list[str]:
    """The variables of a scope that these statements may change."""

    def targets(node: object) -> Iterator[str]:
        if isinstance(node, tuple) and node[:1] == ("set",):
            yield _root(node[1])
        elif isinstance(node, tuple | list):
            for part in node:
                yield from targets(part)

    return [name for name in dict.fromkeys(targets(statements)) if name in scope]
