"""Random manifests, each written twice: with its mistakes, and as it should be afterwards."""

import codecs
from typing import NamedTuple

from hypothesis import strategies as st

MARK = "\0"  # before each mistake, to learn its place
ENCODINGS = (
    (b"", "utf-8"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# The suffix as written and as meant, and whether that is safe.
MEMORY = (
    *((old, "Mi", True) for old in ("Mi", "MiB", "mi", "Mib", " Mi", " MiB", "m")),
    *((old, "M", True) for old in ("M", "MB", " MB")),
    ("", "Mi", False),
)
CPU = (("m", "m", True), ("Mi", "m", True), (" m", "m", True), ("", "m", False))
COMMENTS = ("", "", "  # 400m, not 512MB", " # größe 😀 *x &y")


class Word(NamedTuple):
    old: str
    new: str
    safe: bool = True
    quote: str = ""
    anchor: str = ""


class Shared(NamedTuple):
    name: str
    value: dict


class Alias(NamedTuple):
    name: str


class Sample(NamedTuple):
    before: bytes
    after: bytes
    places: set  # the line and column of each mistake
    hides: bool  # a misspelt key keeps the mistakes below it from the first report


class _Writer:
    def __init__(self, style, comments, *, mends):
        self.style, self.comments, self.mends = style, comments, mends

    def word(self, word, *, is_key=False):
        if isinstance(word, str):
            word = Word(word, word)
        text = word.new if self.mends else word.old
        quote = '"' if self.style == "json" and (is_key or word.quote or not text.isdigit()) else word.quote
        anchor = f"&{word.anchor} " if word.anchor else ""
        return f"{MARK * (word.old != word.new)}{anchor}{quote}{text}{quote}"

    def flow(self, value, gap=" "):
        if isinstance(value, Alias):
            return f"*{value.name} "
        if isinstance(value, Shared):
            return f"&{value.name} {self.flow(value.value)}"
        if isinstance(value, dict):
            pairs = (f"{self.word(key, is_key=True)}: {self.flow(each, gap)}" for key, each in value.items())
            return "{" + f",{gap}".join(pairs) + "}"
        if isinstance(value, list):
            return f"[{', '.join(self.flow(each, gap) for each in value)}]"
        return self.word(value)

    def block(self, mapping, indent=""):
        for number, (key, value) in enumerate(mapping.items()):
            head, comment = f"{indent}{self.word(key)}:", self.comments[(number + len(indent)) % len(self.comments)]
            if isinstance(value, Shared) and self.style == "block":
                head, value = f"{head} &{value.name}", value.value
            if isinstance(value, list):
                yield head
                for item in value:
                    first, *rest = self.block(item, indent + "  ")
                    yield from (f"{indent}- {first.lstrip(' ')}", *rest)
            elif isinstance(value, dict) and not (key == "resources" and self.style == "mixed"):
                yield from (head + comment, *self.block(value, indent + "  "))
            else:
                yield f"{head} {self.flow(value)}{comment}"

    def file(self, objects, gap):
        if self.style == "json":
            return "\n".join(self.flow(each, gap) for each in objects)
        bodies = (self.flow(each, gap) if self.style == "flow" else "\n".join(self.block(each)) for each in objects)
        return "# Sizes\n" + "\n---\n".join(bodies)


def _amount(draw, suffixes, numbers, style, unsafe):
    old, new, safe = draw(st.sampled_from([each for each in suffixes if unsafe or each[2]]))
    number = draw(st.integers(*numbers))
    quote = draw(st.sampled_from(("", '"') if style == "json" else ("", "", '"', "'")))
    return Word(f"{number}{old}", f"{number}{new}", safe, quote)


def _resources(draw, style, unsafe):
    """Requests stay below limits, and too far below for any container to be Guaranteed."""
    sides = {}
    for side, numbers in draw(st.permutations((("requests", (200, 300)), ("limits", (400, 700))))):
        key = Word(draw(st.sampled_from((side, side, side, side[:-1]))), side)
        names = draw(st.permutations((("cpu", CPU), ("memory", MEMORY))))
        sides[key] = {name: _amount(draw, suffixes, numbers, style, unsafe) for name, suffixes in names}
    return sides


def _containers(draw, style, unsafe):
    blocks = [_resources(draw, style, unsafe) for _ in range(draw(st.integers(1, 2)))]
    sharing = "" if style == "json" else draw(st.sampled_from(("", "", "value", "block", "merge")))
    if sharing == "value":
        limits = next(value for key, value in blocks[0].items() if key.new == "limits")
        limits["memory"] = limits["memory"]._replace(anchor="size")
        blocks.append({"limits": {"memory": Alias("size")}})
    elif sharing:
        blocks[0] = Shared("sizes", blocks[0])
        blocks.append(Alias("sizes") if sharing == "block" else {"<<": Alias("sizes")})
    decoys = [{"name": "HEAP", "value": Word("é😀 400m", "é😀 400m", quote='"')}]
    return [{"name": f"c{n}", "image": "app", "env": decoys, "resources": each} for n, each in enumerate(blocks)]


def _workload(name, kind, containers):
    spec = {"containers": containers}
    if kind == "Deployment":
        labels = {"app": name}
        spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}}
    return {"apiVersion": "v1" if kind == "Pod" else "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


@st.composite
def samples(draw, unsafe):
    style = draw(st.sampled_from(("block", "mixed", "flow", "json")))
    kinds = draw(st.lists(st.sampled_from(("Pod", "Deployment")), min_size=1, max_size=2))
    objects = [_workload(f"w{n}", kind, _containers(draw, style, unsafe)) for n, kind in enumerate(kinds)]
    comments = draw(st.lists(st.sampled_from(COMMENTS), min_size=1, max_size=3))
    gap, end = draw(st.sampled_from((" ", "\n  "))), draw(st.sampled_from(("\n", "")))
    old, new = (_Writer(style, comments, mends=mends).file(objects, gap) + end for mends in (False, True))
    newline, (bom, codec) = draw(st.sampled_from(("\n", "\r\n"))), draw(st.sampled_from(ENCODINGS))
    before, after = (bom + text.replace(MARK, "").replace("\n", newline).encode(codec) for text in (old, new))
    places = {
        (number, column + 1 - line.count(MARK, 0, column))
        for number, line in enumerate(old.split("\n"), 1)
        for column, char in enumerate(line)
        if char == MARK
    }
    return Sample(before, after, places, any(f"{MARK}{q}{key}" in old for key in ("req", "lim") for q in ("", '"')))
