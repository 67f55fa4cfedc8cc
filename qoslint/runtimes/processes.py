"""Finds the commands of a container that start a runtime, directly or through a launch script."""

import re
from collections.abc import Iterator, Mapping

from qoslint.model.record import Record
from qoslint.runtimes.environment import ContainerStart
from qoslint.runtimes.hints import without_version
from qoslint.runtimes.records import Runtime
from qoslint.runtimes.shell import ShellCommand, read_script, split_assignments
from qoslint.runtimes.table import RUNTIMES
from qoslint.runtimes.text import Text

_MAX_DEPTH = 8  # of shells and wrappers inside one another
_SHELLS = ("sh", "bash", "ash", "dash", "ksh", "zsh")
# Each runs a command. The number is of the arguments between its options and that command, such as a user.
_WRAPPERS = dict.fromkeys(("exec", "env", "nohup", "tini", "tini-static", "dumb-init", "catatonit", "time"), 0)
_WRAPPERS |= {"gosu": 1, "su-exec": 1, "timeout": 1}
_UTILITIES = frozenset(
    ". : [ [[ awk base64 break cat cd chgrp chmod chown continue cp curl cut date dig echo envsubst exit false find "  # noqa: SIM905
    "getent grep gzip head hostname id install jq kill ln ls mkdir mv nc nslookup openssl ping printf return rm rsync "
    "sed set shift sleep source sysctl tail tar tee test touch tr trap true ulimit umask unzip wait wget which".split()
)
# These images have no runtime of the table in them, so a variable that reaches one was meant for another container.
_BARE_IMAGES = ("alpine", "busybox", "curl", "envoy", "fluent-bit", "haproxy", "httpd", "nginx", "os-shell")
_LAUNCH_SCRIPT = r"entrypoint|start|launch|^run\b"


class Process(Record):
    arguments: list[Text]
    variables: Mapping[str, Text]
    is_direct: bool  # or else a launch script gets the arguments and the variables
    has_launcher: bool  # that script is named, or the image is of a kind that always has one


def list_commands(start: ContainerStart) -> list[ShellCommand]:
    """Lists what the container runs. A command with an empty first word is the image's own entry point."""
    words = start.arguments()
    if not start.launch.command and (not words or words[0].value.startswith("-") or words[0].value.endswith(".conf")):
        return [ShellCommand(words=[Text(), *words], variables=start.variables)]
    return list(_unwrap(ShellCommand(words=words, variables=start.variables), _MAX_DEPTH))


def find_processes(runtime: Runtime, commands: list[ShellCommand], image: str) -> list[Process]:
    name = without_version(image)
    direct = [each for each in commands if re.fullmatch(runtime.programs, _program(each))]
    scripts = [] if direct else [each for each in commands if _may_launch(runtime, _program(each), name)]
    found = direct or scripts
    if len(found) > 1:  # the others may be alternatives, of which the container picks the one that fits
        found = [each for each in found if not each.is_conditional]
    return [
        Process(
            arguments=each.words[1:],
            variables=each.variables,
            # A server's own entry point hands its arguments to the server.
            is_direct=bool(direct) or (bool(runtime.images) and not _program(each) and len(each.words) > 1),
            has_launcher=not direct and (name != image or _is_own_launcher(_program(each))),
        )
        for each in (found if direct else found[-1:])
    ]


def _is_own_launcher(program: str) -> bool:
    """The entry point of a server's official image names no config file."""
    return bool(program) and program != "docker-entrypoint.sh"


def _program(command: ShellCommand) -> str:
    return command.words[0].value.rpartition("/")[2]


def _may_launch(runtime: Runtime, program: str, image: str) -> bool:
    if runtime.images:
        return image in runtime.images and (not program or re.search(_LAUNCH_SCRIPT, program) is not None)
    if program in _UTILITIES or image in _BARE_IMAGES or any(image in other.images for other in RUNTIMES):
        return False
    return not any(re.fullmatch(other.programs, program) for other in RUNTIMES)


def _unwrap(command: ShellCommand, depth: int) -> Iterator[ShellCommand]:
    """Yields the commands behind any shells and wrappers."""
    if not command.words or depth == 0:
        return
    program, rest = _program(command), command.words[1:]
    operands = next((rest[index:] for index, word in enumerate(rest) if not word.value.startswith("-")), [])
    if program in _SHELLS:
        inner = _shell_commands(command)
    elif program in _WRAPPERS:
        assigned, words = split_assignments(operands[_WRAPPERS[program] :])
        # With an option such as -i or -u, env takes variables away.
        inherited = {} if program == "env" and len(operands) < len(rest) else command.variables
        inner = [command._replace(words=words, variables={**inherited, **assigned})]
    elif "entrypoint" in program and rest and _is_runtime(rest[0]):
        inner = [command._replace(words=rest)]
    else:
        yield command
        return
    for each in inner:
        yield from _unwrap(each._replace(is_conditional=each.is_conditional or command.is_conditional), depth - 1)


def _shell_commands(command: ShellCommand) -> list[ShellCommand]:
    has_script = takes_value = False
    for index, word in enumerate(command.words[1:], 1):
        if word.value.startswith(("-", "+")) and "\n" not in word.value:
            has_script = has_script or re.fullmatch(r"-[a-z]*c[a-z]*", word.value) is not None
            takes_value = re.fullmatch(r"[-+][a-z]*o[a-z]*", word.value) is not None  # as in `-o pipefail`
        elif takes_value:
            takes_value = False
        elif has_script:
            return read_script(word, command.variables)
        else:
            return [command._replace(words=command.words[index:])]
    return []


def _is_runtime(word: Text) -> bool:
    return any(re.fullmatch(runtime.programs, word.value.rpartition("/")[2]) for runtime in RUNTIMES)
