"""Works out a container's variables, arguments and mounted files, as the kubelet does."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from qoslint.model.launch import Launch, Mount, ResourceReference, Variable
from qoslint.model.volumes import ConfigMap, ConfigMaps
from qoslint.model.workload import Workload
from qoslint.runtimes.text import UNKNOWN, Piece, Text

_REFERENCE = re.compile(r"\$\$|\$\(([^)$]*+)\)")


class ContainerStart:
    """What a container starts with. Whatever cannot be known, such as a Secret's value, is UNKNOWN."""

    def __init__(self, launch: Launch, workload: Workload, config_maps: ConfigMaps) -> None:
        self.launch, self._workload, self._config_maps = launch, workload, config_maps

    @cached_property
    def variables(self) -> dict[str, Text]:
        variables: dict[str, Text] = {}
        for source in self.launch.env_from:
            if config_map := self._find(source.config_map):
                written = config_map.data.items()
                variables |= {source.prefix + key: Text.written(each, config_map.source) for key, each in written}
            else:  # it may set any of them again
                variables |= {name: UNKNOWN for name in variables if name.startswith(source.prefix)}
        for variable in self.launch.env:
            variables[variable.name] = self._value(variable, variables)
        return variables

    def arguments(self) -> list[Text]:
        """Returns `command` and then `args`."""
        scalars = (*self.launch.command, *self.launch.args)
        return [_expand(Text.written(each, self.launch.source), self.variables) for each in scalars]

    @cached_property
    def files(self) -> dict[str, Text]:
        """The files from ConfigMaps, by path. What cannot be read is one UNKNOWN file, at the path of its mount."""
        mounts = sorted(self.launch.mounts, key=lambda mount: len(mount.path))
        return {posixpath.normpath(path): text for mount in mounts for path, text in self._mounted_files(mount)}

    def _mounted_files(self, mount: Mount) -> Iterator[tuple[str, Text]]:
        config_map = self._find(mount.config_map)
        if config_map is None:
            yield mount.path, UNKNOWN
            return
        for path, key in (mount.items or {key: key for key in config_map.data}).items():
            if key in config_map.data and (not mount.sub_path or f"{path}/".startswith(f"{mount.sub_path}/")):
                text = Text.written(config_map.data[key], config_map.source)
                yield f"{mount.path}/{path.removeprefix(mount.sub_path)}", text

    def _find(self, name: str | None) -> ConfigMap | None:
        return self._config_maps.find(self._workload.ref.namespace, name, self.launch.source.path) if name else None

    def _value(self, variable: Variable, earlier: Mapping[str, Text]) -> Text:
        if variable.value is not None:
            return _expand(Text.written(variable.value, self.launch.source), earlier)
        if variable.reference is not None:
            return self._resource(variable.reference)
        if variable.config_map is not None:
            name, key = variable.config_map
            if (config_map := self._find(name)) and key in config_map.data:
                return Text.written(config_map.data[key], config_map.source)
        return UNKNOWN

    def _resource(self, reference: ResourceReference) -> Text:
        """Mirrors ExtractContainerResourceValue. For a limit that is not set the kubelet takes the node's size."""
        name = reference.container.value if reference.container else self.launch.container
        side, _, resource = reference.resource.partition(".")
        for container in self._workload.containers:
            amount = (container.limits if side == "limits" else container.requests).get(resource)
            if container.name == name and amount is not None and amount.milli > 0:
                divisor = (reference.divisor.milli if reference.divisor else 0) or 1000
                return Text([Piece(text=str(-(-amount.milli // divisor)), origin=reference)])
        return Text([Piece(text=UNKNOWN.value, origin=reference)])


def _expand(text: Text, variables: Mapping[str, Text]) -> Text:
    """Replaces each `$(NAME)` that is defined, and `$$` with `$`."""
    if "$" not in text.value:
        return text
    parts, done = [], 0
    for match in _REFERENCE.finditer(text.value):
        if match[1] is None:
            parts.append(text.cut(done, match.start() + 1))
        elif match[1] in variables:
            parts += (text.cut(done, match.start()), variables[match[1]])
        else:
            continue
        done = match.end()
    return Text.join([*parts, text.cut(done)])
