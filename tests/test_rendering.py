"""The protocol for sources, tried with the smallest one that can be: a file includes the file that it names."""

import pytest

from qoslint.config.settings import Options, Target
from qoslint.model.scope import Contents, Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.pipeline.rendering import RenderMemo, render_units
from qoslint.read.kinds import Kinds
from qoslint.read.objects import ReadOptions
from qoslint.sources.protocol import Rendered, Request, Source, Unit
from qoslint.workspace import Workspace
from tests.support import write

pytestmark = pytest.mark.usefixtures("here")
OPTIONS = ReadOptions(Kinds())


class Includes(Source):
    def __init__(self, workspace):
        super().__init__(Request(workspace, Target(), Options()))
        self.rendered = []

    def unit(self, path):
        return Unit(self, ScopeId(source="includes", path=path), path, path)

    def discover(self, files):
        return [self.unit(file.path) for file in files], []

    def inputs(self, unit):
        return [unit.file]

    def render(self, unit, options):
        self.rendered.append(unit)
        trace = Trace(lambda span: Span(unit.file, span.line).via(f"through {unit.file}"))
        return Rendered(Part(unit.scope, Contents(), trace=lambda: trace), self.workspace.text(unit.file).split())

    def follow(self, render):
        return list(map(self.unit, render.details))


def render(source, memo):
    return render_units([source.unit("a")], (), OPTIONS, memo)


def test_further_units_are_rendered_and_a_cycle_ends():
    for name, text in {"a": "b", "b": "c", "c": "a"}.items():
        write(name, text)
    source = Includes(Workspace())
    parts = render(source, RenderMemo())
    assert [part.id.path for part in parts] == ["a", "b", "c"]
    assert source.rendered[2].parent.parent.file == "a"
    traced = parts[2].trace().move(Span("output", 7))
    assert traced.path == "a"
    assert traced.notes == ["through c", "through b", "through a"]


def test_only_a_unit_whose_inputs_differ_is_rendered_again():
    write("a", "b")
    write("b", "")
    memo, overlaid = RenderMemo(), Includes(Workspace().overlaid({"b": b" "}))
    render(Includes(Workspace()), memo)
    assert len(render(overlaid, memo)) == 2
    assert [unit.file for unit in overlaid.rendered] == ["b"]


def test_a_change_affects_the_units_that_read_it():
    source = Includes(Workspace())
    units = [source.unit("a"), source.unit("b")]
    assert source.affected(units, ["b", "c"]) == units[1:]
