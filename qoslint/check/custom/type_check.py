"""Checks the names and types in an expression before it is run, and records which fields it reads."""

from collections.abc import Mapping
from typing import NamedTuple

from qoslint.check.custom.evaluation import evaluate_constant
from qoslint.check.custom.fields import BOOL, DOUBLE, INT, NULL, RECORDS, STRING, CelType
from qoslint.check.custom.functions import FUNCTIONS, NoValueError, TooCostlyError
from qoslint.check.custom.syntax import ExpressionError, Tree, source_of, start_of
from qoslint.kube.names import STANDARD_RESOURCES, is_container_resource
from qoslint.model.spelling import did_you_mean, excerpted, listed

_LITERALS = {"INT_LIT": INT, "FLOAT_LIT": DOUBLE, "BOOL_LIT": BOOL, "NULL_LIT": NULL}
_LITERALS |= dict.fromkeys(("STRING_LIT", "MLSTRING_LIT"), STRING)
_MACROS = ("all", "exists", "exists_one", "filter", "map")
_OPERATORS = {
    "relation_lt": "<",
    "relation_le": "<=",
    "relation_gt": ">",
    "relation_ge": ">=",
    "relation_in": "in",
    "relation_eq": "==",
    "relation_ne": "!=",
    "addition_add": "+",
    "addition_sub": "-",
    "multiplication_mul": "*",
    "multiplication_div": "/",
    "multiplication_mod": "%",
}

_MIXED_TYPE_HINTS = {
    "int string": '; write a quantity as in quantity("2Gi")',
    "double int": "; convert with double(), or use whole numbers as in x * 3 / 2",
}

Variables = Mapping[str, CelType]


class FieldUse(NamedTuple):
    record: str
    field: str
    key: str = ""  # for a map, the key that is read, if it is written out


class TypeChecker:
    def __init__(self, text: str) -> None:
        self._text = text
        self._uses: dict[int, FieldUse] = {}  # by the id of the node that selects the field
        self._quantities: set[int] = set()  # the ids of the nodes that read a request or a limit
        self.bare_numbers: list[int] = []  # those that a request or a limit is compared with, apart from 0

    @property
    def uses(self) -> list[FieldUse]:
        return list(dict.fromkeys(self._uses.values()))

    def expect(self, tree: Tree, variables: Variables, expected: CelType = BOOL) -> None:
        found = self._type_of(tree, variables)
        if found.name != expected.name:
            raise self._error(tree, f"{self._quote(tree)} is of type {found}, where {expected} is needed")

    def _type_of(self, tree: Tree, variables: Variables) -> CelType:
        first, *rest = tree.children
        match tree.data:
            case "expr":
                self.expect(first, variables)
                return self._common_type(tree, rest, variables) or NULL
            case "conditionalor" | "conditionaland":
                for operand in tree.children:
                    self.expect(operand, variables)
                return BOOL
            case "relation" | "addition" | "multiplication":
                return self._operator(tree, _OPERATORS[first.data], first.children[0], rest[0], variables)
            case "unary":
                return self._call(tree, "!_" if first.data == "unary_not" else "-_", rest, variables)
            case "member_dot":
                return self._select(tree, first, str(rest[0]), variables)
            case "member_index":
                return self._index(tree, first, rest[0], variables)
            case "member_dot_arg":
                return self._method(tree, variables)
            case "primary":
                return self._primary(tree, variables)
        raise self._unsupported(tree)

    def _primary(self, tree: Tree, variables: Variables) -> CelType:
        node = tree.children[0]
        parts = node.children
        if node.data == "literal" and parts[0].type in _LITERALS:
            self._constant(tree)
            return _LITERALS[parts[0].type]
        if node.data == "ident":
            if parts[0] not in variables:
                hint = did_you_mean(parts[0], variables) or f"; a rule can read {listed(list(variables))}"
                hint = "; it needs `each: container`" if parts[0] == "container" else hint
                raise self._error(tree, f"unknown name {excerpted(str(parts[0]))}{hint}")
            return variables[parts[0]]
        if node.data == "ident_arg":
            return self._function(tree, str(parts[0]), parts[1].children if parts[1:] else [], variables)
        items = parts[0].children if parts and node.data in ("list_lit", "map_lit") else []
        if node.data == "list_lit":
            return CelType("list", self._common_type(tree, items, variables))
        if node.data == "map_lit":
            for key in items[::2]:
                self.expect(key, variables, STRING)
            return CelType("map", self._common_type(tree, items[1::2], variables))
        raise self._unsupported(tree)

    def _select(self, tree: Tree, operand: Tree, name: str, variables: Variables) -> CelType:
        owner = self._type_of(operand, variables)
        if owner.name == "map" and owner.item:
            self._use_key(tree, operand, owner, name)
            return owner.item
        if owner.name not in RECORDS:
            raise self._error(tree, f"{self._quote(operand)} is of type {owner}, which has no fields")
        fields = RECORDS[owner.name]
        if name not in fields:
            hint = did_you_mean(name, fields) or f"; it has {listed(fields)}"
            raise self._error(tree, f"{self._quote(operand)} has no field {excerpted(name)}{hint}")
        self._uses[id(tree)] = FieldUse(record=owner.name, field=name)
        return fields[name].type

    def _index(self, tree: Tree, operand: Tree, key: Tree, variables: Variables) -> CelType:
        owner = self._type_of(operand, variables)
        if owner.item is None:
            raise self._error(tree, f"{self._quote(operand)} is of type {owner}, which has no items")
        self.expect(key, variables, INT if owner.name == "list" else STRING)
        self._use_key(tree, operand, owner, self._constant(key))
        return owner.item

    def _use_key(self, tree: Tree, operand: Tree, owner: CelType, key: object) -> None:
        if not isinstance(key, str):
            return
        if owner.by_resource and not is_container_resource(key):
            hint = '; write ["ephemeral-storage"]' if key == "ephemeral" else did_you_mean(key, STANDARD_RESOURCES)
            raise self._error(tree, f"there is no resource named {excerpted(key)}{hint}")
        if owner.by_resource and tree.data != "relation":
            self._quantities.add(id(tree))
        if id(operand) in self._uses:
            self._uses[id(operand)] = self._uses[id(operand)]._replace(key=key)

    def _operator(self, tree: Tree, sign: str, left: Tree, right: Tree, variables: Variables) -> CelType:
        types = [self._type_of(left, variables), self._type_of(right, variables)]
        for one, other in ((left, right), (right, left)) if tree.data == "relation" else ():
            if id(one) in self._quantities and isinstance(number := self._constant(other), int) and number:
                self.bare_numbers.append(number)
        if sign in ("==", "!=") and (NULL in types or _can_compare(*types)):
            self._check_choices(types[0], [right])
            self._check_choices(types[1], [left])
            return BOOL
        if sign == "in" and types[1].name == "map" and types[0].name == "string":
            self._use_key(tree, right, types[1], self._constant(left))
            return BOOL
        if sign == "in" and types[1].name == "list" and _can_compare(types[0], types[1].item or types[0]):
            self._check_choices(types[0], _list_items(right))
            return BOOL
        if sign == "+" and types[0].name == "list" and _is_same(*types):
            return types[0] if types[0].item else types[1]
        return self._result(tree, f"_{sign}_", types)

    def _check_choices(self, compared: CelType, others: list[Tree]) -> None:
        """Refuses a comparison that can never be true, such as `workload.qos == "guaranteed"`."""
        for other in others if compared.choices else ():
            if isinstance(word := self._constant(other), str) and word not in compared.choices:
                choices = listed((f'"{each}"' for each in compared.choices), "or")
                raise self._error(other, f"this is never {self._quote(other)}; it is {choices}")

    def _function(self, tree: Tree, name: str, arguments: list[Tree], variables: Variables) -> CelType:
        if name != "has":
            return self._call(tree, self._known(tree, name, is_method=False), arguments, variables)
        if [argument.data for argument in arguments] != ["member_dot"]:
            raise self._error(tree, 'has() takes one field, as in has(container.limits.cpu); for a key, use "a/b" in')
        self._type_of(arguments[0], variables)
        return BOOL

    def _method(self, tree: Tree, variables: Variables) -> CelType:
        operand, name, *rest = tree.children
        arguments = rest[0].children if rest else []
        if name not in _MACROS:
            return self._call(tree, self._known(tree, str(name), is_method=True), [operand, *arguments], variables)
        owner = self._type_of(operand, variables)
        if owner.item is None:
            raise self._error(tree, f"{name}() needs a list or a map, and {self._quote(operand)} is of type {owner}")
        if len(arguments) != 2 or arguments[0].data != "primary" or arguments[0].children[0].data != "ident":
            raise self._error(tree, f"{name}() takes a name and an expression, as in {name}(c, has(c.limits.cpu))")
        item = owner.item if owner.name == "list" else STRING
        inner = {**variables, str(arguments[0].children[0].children[0]): item}
        if name == "map":
            return CelType("list", self._type_of(arguments[1], inner))
        self.expect(arguments[1], inner)
        return CelType("list", item) if name == "filter" else BOOL

    def _known(self, tree: Tree, name: str, *, is_method: bool) -> str:
        if name not in FUNCTIONS or not name[0].isalpha():
            names = [*filter(str.isalpha, FUNCTIONS), *_MACROS, "has"]
            hint = "; quantities are integers, so compare them with < and >" if "Than" in name else ""
            raise self._error(tree, f"unknown function {excerpted(name)}{hint or did_you_mean(name, names)}")
        if FUNCTIONS[name].is_method not in (is_method, None):
            raise self._error(tree, f"write {f'{name}(x)' if is_method else f'x.{name}(...)'}")
        return name

    def _call(self, tree: Tree, name: str, arguments: list[Tree], variables: Variables) -> CelType:
        types = [self._type_of(argument, variables) for argument in arguments]
        if name == "size" and [each.name for each in types] in (["list"], ["map"]):
            return INT
        result = self._result(tree, name, types)
        if name in ("quantity", "matches") and isinstance(text := self._constant(arguments[-1]), str):
            try:
                FUNCTIONS[name].call(*(("", text) if name == "matches" else (text,)))
            except (NoValueError, TooCostlyError) as error:
                raise self._error(arguments[-1], f"{self._quote(tree)} {error}") from None
        return result

    def _result(self, tree: Tree, name: str, types: list[CelType]) -> CelType:
        names = [str(each) for each in types]
        if result := FUNCTIONS[name].results.get(" ".join(names)):
            return result
        hint = "" if name[0].isalpha() else _MIXED_TYPE_HINTS.get(" ".join(sorted(names)), "")
        given = listed(names) if names else "nothing"
        raise self._error(tree, f"in {self._quote(tree)}, {name.strip('_')} cannot take {given}{hint}")

    def _common_type(self, tree: Tree, items: list[Tree], variables: Variables) -> CelType | None:
        types = sorted((self._type_of(item, variables) for item in items), key=lambda each: -len(str(each)))
        if other := next((each for each in types if not _is_same(types[0], each)), None):
            raise self._error(tree, f"{self._quote(tree)} mixes {types[0]} and {other}")
        return types[0]._replace(choices=(), by_resource=False) if types else None

    def _constant(self, tree: Tree) -> object:
        """Returns the value of a literal, and None for anything else."""
        if tree.data != "primary" or tree.children[0].data != "literal":
            return None
        try:
            return evaluate_constant(tree)
        except NoValueError:
            raise self._error(tree, f"{self._quote(tree)} is out of range") from None

    def _quote(self, tree: Tree) -> str:
        source = source_of(tree, self._text)
        return f"`{source if len(source) <= 80 else source[:77] + '...'}`"

    def _unsupported(self, tree: Tree) -> ExpressionError:
        return self._error(tree, f"{self._quote(tree)} is a part of CEL that qoslint does not support")

    def _error(self, tree: Tree, message: str) -> ExpressionError:
        return ExpressionError(message, start_of(tree))


def _list_items(tree: Tree) -> list[Tree]:
    literal = tree.children[0]
    is_list = tree.data == "primary" and literal.data == "list_lit" and literal.children
    return list(literal.children[0].children) if is_list else []


def _is_same(one: CelType, other: CelType) -> bool:
    return one.name == other.name and (one.item is None or other.item is None or _is_same(one.item, other.item))


def _can_compare(one: CelType, other: CelType) -> bool:
    """Records cannot be compared, since an expression gets only the fields that it names."""
    return _is_same(one, other) and str(one).rpartition(" ")[2] not in RECORDS
