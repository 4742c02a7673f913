"""Runs a shader's tree on numbers that are not yet known, which writes its code.

Every call is inlined and every `for` unrolled. An `if` on constants keeps one side. Any other runs
both, and chooses between their results lane by lane.
"""

from collections import ChainMap
from collections.abc import Callable
from functools import cache
from importlib.resources import files

from greylight.render.software.wgsl import memory, values
from greylight.render.software.wgsl.code import Code, Number
from greylight.render.software.wgsl.places import Place
from greylight.render.software.wgsl.primitives import PRIMITIVES
from greylight.render.software.wgsl.syntax import (
    Module,
    Node,
    Type,
    assigned_names,
    parse,
    root_name,
    unsupported,
)
from greylight.render.software.wgsl.values import AXES, Cells, Value, binary, each, scalars, unary

Scope = ChainMap[str, Value]
_RESULT = " result"  # no name of a shader's
MOST_UNROLLED = 256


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
        self._running: Value = True  # those that have not returned from the entry point
        self._is_looping = False
        self.alive = alive  # those that have not been discarded

    def call(self, name: str, *arguments: Value, module: Module | None = None) -> Value:
        """A function of the shader's, or of another module."""
        outer, self._module = self._module, module or self._module
        function = self._module.functions[name]
        if len(arguments) != len(function.parameters):
            raise unsupported(f"{name} with {len(arguments)} arguments")
        pairs = zip(function.parameters, arguments, strict=True)
        scope: Scope = ChainMap({s.name: values.coerced(s.type, value) for s, value in pairs})
        self._depth += 1
        self._run(function.body, scope)
        self._depth, self._module = self._depth - 1, outer
        return function.result and values.coerced(function.result.type, scope[_RESULT])

    def _active(self) -> Number:
        return self._code.binary("&", self.alive, self._within(self._running))

    def _within(self, flags: Value) -> Value:
        return binary(self._code, "&", self._guard, flags)

    def _without_active(self, flags: Value) -> Value:
        if self._is_looping:
            raise unsupported("discard or return in a `loop`", "Set a flag, and test it after.")
        return binary(self._code, "&", flags, unary(self._code, "!", self._within(self._running)))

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
            case "return", None if self._depth == 1:
                self._running = self._without_active(self._running)
            case ("discard",):
                self.alive = self._without_active(self.alive)
            case "if", condition, then, otherwise:
                self._branch(self.value(condition, scope), then, otherwise, scope)
            case "for", first, condition, step, body:
                self._statement(first, scope := scope.new_child())
                self._unroll(condition, step, body, scope)
            case "loop", body, condition:
                self._loop(body, condition, scope)
            case "call", *_:
                self.value(statement, scope)
            case _:
                raise unsupported(f"`{statement[0]}` in this place")

    def _unroll(self, condition: Node, step: Node, body: list[Node], scope: Scope) -> None:
        for _ in range(MOST_UNROLLED + 1):
            if _RESULT in scope or (goes_on := self.value(condition, scope)) is False:
                return
            if goes_on is not True:
                break
            self._run(body, scope)
            self._statement(step, scope)
        raise unsupported(f"a `for` that does not count between constants, {MOST_UNROLLED} at most")

    def _assign(self, target: Node, value: Value, scope: Scope) -> None:
        if (name := root_name(target)) not in scope:
            self._reference(target, scope, is_target=True).write(value, self._active())
        elif target[0] == "name":
            next(own for own in scope.maps if name in own)[name] = values.like(scope[name], value)
        elif isinstance(whole := self.value(target[1], scope), dict):
            self._assign(target[1], whole | {target[2]: value}, scope)
        else:
            at = AXES[target[2]] if target[0] == "member" else self.value(target[2], scope)
            self._assign(target[1], values.with_element(self._code, whole, at, value), scope)

    def _branch(self, condition: Value, then: list[Node], other: list[Node], scope: Scope) -> None:
        if isinstance(condition, bool):
            return self._run(then if condition else other, scope)
        code, guard, ends = self._code, self._guard, []
        for side, flags in ((other, unary(code, "!", condition)), (then, condition)):
            self._guard = binary(code, "&", guard, flags)
            ends.append(ChainMap(*map(dict, scope.maps)))
            self._run(side, ends[-1])
            if _RESULT in ends[-1]:
                raise unsupported(
                    "returning a value from an `if` that is not constant", "Select it."
                )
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
        inner = ChainMap({}, carried := dict(zip(names, before, strict=True)), *scope.maps)
        was_looping, self._is_looping = self._is_looping, True
        for statement in body:
            self._statement(statement, inner)
        after = each(code.select, before, list(carried.values()), self._guard)
        going = code.binary("&", self._guard, unary(code, "!", self.value(done, inner)))
        cells.keep([going, *after])
        code.again(start, going)
        self._guard, self._is_looping = guard, was_looping
        for name, value in zip(names, after, strict=True):
            self._assign(("name", name), value, scope)

    def value(self, expression: Node, scope: Scope) -> Value:
        found = self._reference(expression, scope)
        return found.read() if isinstance(found, Place) else found

    def _reference(self, expression: Node, scope: Scope, is_target: bool = False) -> Value:
        """As `value`, but what is in a buffer is left there."""
        match expression:
            case "number", text:
                return values.literal(text)
            case "name", name:
                return self._named(name, scope)
            case "typed", type_, value:
                return values.coerced(type_, self.value(value, scope))
            case "member", whole, name:
                found = self._reference(whole, scope)
                if isinstance(found, Place):
                    if not values.numeric(found.type):
                        return found.member(name)
                    if is_target:
                        return found.element(AXES[name])
                    found = found.read()
                if isinstance(found, dict):
                    return found[name]
                return values.packed([found[AXES[letter]] for letter in name])
            case "index", whole, index:
                found, at = self._reference(whole, scope), self.value(index, scope)
                if isinstance(found, Place):
                    return found.element(at)
                return values.picked(self._code, found, at)
            case "unary", "&" | "*", _:
                raise unsupported("a pointer")
            case "unary", sign, operand:
                return unary(self._code, sign, self.value(operand, scope))
            case "binary", "&&" | "||" as sign, left, right:
                return self._lazily(sign[0], self.value(left, scope), right, scope)
            case "binary", sign, left, right:
                return binary(self._code, sign, self.value(left, scope), self.value(right, scope))
            case "call", ("atomicLoad", _), [("unary", "&", counter)]:
                return self.value(counter, scope)
            case "call", ("atomicAdd", _), [("unary", "&", counter), step]:
                place = self._reference(counter, scope)
                return place.count_up(self.value(step, scope), self._active())
            case "call", (name, _), [("unary", "&", _), *_]:
                raise unsupported(f"{name}, which takes a pointer,")
        return self._called(expression[1], [self.value(part, scope) for part in expression[2]])

    def _lazily(self, sign: str, first: Value, right: Node, scope: Scope) -> Value:
        """`&&` or `||`. The right side has effects only in the lanes that the left leaves open."""
        undecided, guard = first if sign == "&" else unary(self._code, "!", first), self._guard
        if undecided is False:
            return first
        self._guard = self._within(undecided)
        second, self._guard = self.value(right, scope), guard
        return binary(self._code, sign, first, second)

    def _named(self, name: str, scope: Scope) -> Value:
        if name in scope:
            return scope[name]
        if name in self._module.constants:
            return self.value(self._module.constants[name], ChainMap())
        if name in self._module.resources:
            return self._resource(name)
        if name not in ("true", "false"):
            raise SyntaxError(f"WGSL: {name} is not declared")
        return name == "true"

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
            if self._is_looping:
                raise unsupported("a derivative in a `loop`", "Take it before.")
            return self._derivative(name == "dpdy", *arguments)
        if name == "write_words":
            pointer, offset, words = arguments
            return memory.write(code, pointer, offset, code.alike(*scalars(words)), self._active())
        return values.constructed(code, self._module, called, arguments)


def _assigned(statements: list[Node], scope: Scope) -> list[str]:
    """The variables of a scope that these statements may change."""
    return [name for name in dict.fromkeys(assigned_names(statements)) if name in scope]
