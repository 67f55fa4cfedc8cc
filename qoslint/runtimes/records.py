"""The records in which `table` describes a runtime. Every pattern is a regular expression, compiled on first use."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal

from qoslint.model.record import Record

NEVER = "(?!)"  # a pattern that matches nothing


class Grammar(Record):
    """How a runtime reads one size."""

    expected: str  # completes the sentence "write ..."
    units: Mapping[str, int]  # bytes by suffix; "" is a bare number. Of two equal ones, a fix writes the first
    number: str = "[0-9]+"
    is_case_sensitive: bool = False
    is_hexadecimal: bool = False
    ignores_rest: bool = False  # whatever follows the number and its unit is dropped silently
    unlimited: str = NEVER  # what sets no size at all
    least: int = 0
    most: int = 2**63
    ignores_excess: bool = False  # a value above `most` is dropped silently, and not refused


class Setting(Record):
    """One thing that can be set, and the ways to write it."""

    name: str
    # The memory may grow to the "ceiling", or else to the "percentage" of the limit, or else to the "floor".
    # An "other" is only checked for its spelling. An "unknown" decides the ceiling in a way that is not followed.
    # The last three are paths: the config file, a file that it includes, and an included one that need not exist.
    role: Literal["ceiling", "percentage", "floor", "other", "unknown", "config", "include", "optional"]
    grammar: Grammar | None = None
    joined: str = NEVER  # the start of an argument whose rest is the value
    separate: str = NEVER  # an argument that the value follows
    line: str = NEVER  # the start of a config file's line whose rest is the value
    variables: tuple[str, ...] = ()  # that hold the bare value, and that the runtime itself reads
    launcher_variables: tuple[str, ...] = ()  # likewise, but a launch script passes them on
    misspelling: str = ""  # for a form that is always refused: what to write in its place


class Runtime(Record):
    name: str
    memory: str  # what the size is for, as in "2Gi of heap"
    hints: tuple[str, ...]  # in lower case; a container or a ConfigMap with none of them sets no size
    settings: tuple[Setting, ...]
    programs: str = NEVER
    images: tuple[str, ...] = ()  # of a server, whose settings count only where its image or its program is known
    server_hints: tuple[str, ...] = ()  # a container of another image runs that server only if it has one of these
    is_soft: bool = False  # the size is a goal for the garbage collector, and may equal the limit
    overhead: int = 0  # the bytes that it needs beside that size, even to run an empty program
    uses_huge_pages: bool = False  # which are outside the memory limit
    # Set if its options end at the first other argument. It matches the options whose value is the next argument.
    valued_options: str = ""
    # Variables that hold options. The runtime reads these before and after its arguments, and the last one wins.
    variables_before: tuple[str, ...] = ()
    variables_after: tuple[str, ...] = ()
    launcher_variables: tuple[str, ...] = ()  # a launch script passes them on
    generic_variables: str = NEVER  # a launch script may pass them on, and many do not
    overrides: Mapping[str, str] = MappingProxyType({})  # by a launcher's variable, the one that it beats
    discarded: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # by image, the variables that its script drops
    usual_files: tuple[str, ...] = ()  # glob patterns of the config files that are read unasked, in their order
    launcher_files: tuple[str, ...] = ()  # likewise, but only if a launch script is known to start the server
    sections: str = ""  # of a config file that has them, those that the server reads
