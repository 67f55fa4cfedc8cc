"""Lists the values that one process gives to a runtime's settings, from the weakest to the one that wins."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from fnmatch import fnmatchcase

from qoslint.model.record import Record
from qoslint.runtimes.environment import ContainerStart
from qoslint.runtimes.processes import Process
from qoslint.runtimes.records import NEVER, Runtime, Setting
from qoslint.runtimes.text import UNKNOWN, Text

_OPTION = r"""(?:"[^"]*+"|'[^']*+'|\S)++"""
_LINE_VALUE = re.compile(r"""["']?([^"'#\r]*)""")
_PATHS = ("config", "include", "optional")


class Delivery(Enum):
    """How a value reaches the runtime."""

    DIRECT = auto()
    SCRIPT = auto()  # through a launch script, or in a file that such a script usually names
    PERHAPS = auto()  # in a variable that many launch scripts ignore


class Value(Record):
    setting: Setting
    text: Text
    word: Text  # the value with its flag, where they are one word
    via: Delivery
    variable: str = ""  # the one that holds it, if any


# Stands for whatever cannot be read, and so may set the size.
ANYTHING = Value(setting=Setting(name="anything", role="unknown"), text=UNKNOWN, word=UNKNOWN, via=Delivery.DIRECT)


class ValueFinder:
    def __init__(self, runtime: Runtime, process: Process, start: ContainerStart) -> None:
        self._runtime, self._process, self._start = runtime, process, start
        image, discarded = start.launch.image, runtime.discarded.items()
        dropped = {name for pattern, names in discarded if re.fullmatch(pattern, image) for name in names}
        self._variables = {
            name: text for name, text in process.variables.items() if process.is_direct or name not in dropped
        }
        self._files_read: set[str] = set()

    def find(self) -> list[Value]:
        runtime, process = self._runtime, self._process
        if process.is_direct:
            given = list(self._in_words(self._options_among(process.arguments), Delivery.DIRECT))
        else:
            words = (part for word in process.arguments for part in word.split())
            given = [*self._in_launcher_variables(), *self._in_words(words, Delivery.SCRIPT)]
        values = [
            *self._in_config_files([each for each in given if each.setting.role == "config"]),
            *(each for name in runtime.variables_before for each in self._in_variable(name, Delivery.DIRECT)),
            *self._follow_paths(each for each in given if each.setting.role != "config"),
            *(each for name in runtime.variables_after for each in self._in_variable(name, Delivery.DIRECT)),
            *(each for setting in runtime.settings for each in self._bare(setting, setting.variables, Delivery.DIRECT)),
        ]
        return [*values, ANYTHING] if values and not process.is_direct and self._is_set_in_other_file() else values

    def _options_among(self, arguments: list[Text]) -> Iterator[Text]:
        """Yields the arguments that the runtime takes for itself, and does not hand on to the program that it runs."""
        is_value = False
        for word in arguments:
            is_option = word.value.startswith(("-", "@")) or word.may_be_anything
            if self._runtime.valued_options and not is_option and not is_value:
                if word.value[:1].isdigit():  # a size that is wrongly set apart from its option
                    yield word
                return
            if not is_value:
                yield word
            is_value = not is_value and re.fullmatch(self._runtime.valued_options or NEVER, word.value) is not None

    def _in_words(self, words: Iterable[Text], via: Delivery, variable: str = "") -> Iterator[Value]:
        remaining, is_value = iter(words), False
        for word in remaining:
            # In a server's `--requirepass $(PASSWORD)`, what is unknown is no option.
            if word.may_be_anything and not is_value:
                yield ANYTHING._replace(via=via, variable=variable)
            is_value = bool(self._runtime.images) and re.fullmatch(r"--[\w-]+", word.value) is not None
            for setting in self._runtime.settings:
                if re.fullmatch(setting.separate, word.value) and (text := next(remaining, None)) is not None:
                    yield Value(setting, text, text, via, variable)
                elif match := re.match(setting.joined, word.value):
                    yield Value(setting, word.cut(match.end()), word, via, variable)
                else:
                    continue
                is_value = False
                break

    def _in_variable(self, name: str, via: Delivery) -> Iterator[Value]:
        words = [_unquote(word) for word in self._variables.get(name, Text()).split(_OPTION)]
        parts = words if via is Delivery.DIRECT else [part for word in words for part in word.split()]
        return self._in_words(parts, via, name)

    def _bare(self, setting: Setting, names: Iterable[str], via: Delivery) -> Iterator[Value]:
        for name in names:
            text = self._variables.get(name)
            # A launch script takes an empty variable for one that is not set.
            if text is not None and (text.value or via is Delivery.DIRECT):
                yield Value(setting=setting, text=text, word=text, via=via, variable=name)

    def _in_launcher_variables(self) -> list[Value]:
        """Their order is mostly not known, so whatever is unknown at the end of any of them comes last."""
        runtime = self._runtime
        deliveries = {
            name: Delivery.PERHAPS for name in self._variables if re.fullmatch(runtime.generic_variables, name)
        }
        deliveries |= dict.fromkeys(runtime.launcher_variables, Delivery.SCRIPT)
        groups = [list(self._in_variable(name, via)) for name, via in deliveries.items() if name in self._variables]
        groups += [list(self._bare(each, each.launcher_variables, Delivery.SCRIPT)) for each in runtime.settings]
        unknown = [group[-1] for group in groups if group and group[-1].setting.role == "unknown"]
        return [*(value for group in groups for value in group), *unknown]

    def _in_config_files(self, named: list[Value]) -> Iterator[Value]:
        if named:
            yield from self._follow_paths(named[-1:])
            return
        runtime = self._runtime
        for pattern in (*(runtime.launcher_files if self._process.has_launcher else ()), *runtime.usual_files):
            for path in sorted(self._start.files):
                if fnmatchcase(path, pattern) or path == posixpath.dirname(pattern):
                    yield from self._in_file(path, Delivery.SCRIPT)

    def _follow_paths(self, values: Iterable[Value], folder: str = "/") -> Iterator[Value]:
        """Puts the values of each file in the place of its path."""
        for value in values:
            if value.setting.role not in _PATHS:
                yield value
                continue
            path = posixpath.normpath(posixpath.join(folder, value.text.value))
            files = sorted(each for each in self._start.files if path in (each, posixpath.dirname(each)))
            if not files and value.setting.role != "optional":
                yield ANYTHING
            for each in files:
                yield from self._in_file(each, value.via)

    def _in_file(self, path: str, via: Delivery) -> Iterator[Value]:
        text = self._start.files[path]
        if text is UNKNOWN or path in self._files_read:
            yield ANYTHING
            return
        self._files_read.add(path)
        yield from self._follow_paths(self._in_lines(text, via), posixpath.dirname(path))

    def _in_lines(self, text: Text, via: Delivery) -> Iterator[Value]:
        runtime = self._runtime
        is_read = not runtime.sections
        for line in re.finditer(r"(?m)^[ \t]*+([^#\s].*)", text.value):
            if runtime.sections and (section := re.match(r"\[(.*?)\]", line[1])):
                is_read = re.fullmatch(runtime.sections, section[1], re.IGNORECASE) is not None
            for setting in runtime.settings:
                match = re.match(setting.line, line[1], re.IGNORECASE)
                if match and (is_read or setting.role in _PATHS) and (rest := _LINE_VALUE.match(line[1], match.end())):
                    first = line.start(1) + rest.start(1)
                    size = text.cut(first, first + len(rest[1].rstrip()))
                    yield Value(setting=setting, text=size, word=size, via=via)

    def _is_set_in_other_file(self) -> bool:
        """Whether a mounted file that was not read, such as the launch script itself, may set the size as well."""
        texts = [text.value for path, text in self._start.files.items() if path not in self._files_read]
        if not texts:
            return False
        deciding = [each for each in self._runtime.settings if each.role == "ceiling"]
        flags = [form for each in deciding for form in (each.joined, rf"(?:{each.separate})\b(?!-)", each.line)]
        names = [rf"{name}=" for each in deciding for name in (*each.variables, *each.launcher_variables)]
        pattern = re.compile(rf"(?<![\w-])(?:{'|'.join((*flags, *names))})")
        return any(pattern.search(re.sub(r"(?m)^[ \t]*+#.*", "", text)) for text in texts)


def _unquote(word: Text) -> Text:
    is_quoted = len(word.value) > 1 and word.value[0] == word.value[-1] and word.value[0] in "'\""
    return word.cut(1, len(word.value) - 1) if is_quoted else word
