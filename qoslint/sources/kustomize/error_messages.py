"""Cuts kustomize's error down to its cause, and leaves out the text that it quotes."""

import os
import re

from qoslint.model.secrets import without_url_credentials
from qoslint.system.files import shown

_MAX_LENGTH = 500
_BASE = r"(?s).*(?:recursed accumulation of path|couldn't make target for path) '([^']*)': "
# kustomize quotes patches, literals and whole objects, any of which may be a Secret.
_REWRITES = (
    (r"(?s)\s*: unable to run: '.*", ""),  # how helm was started, after its own error
    (r"(?s) with config: `.*`:", ":"),
    (r"(?s)(unable to parse SM or JSON patch|illegally qualifies as both).*", r"\1"),
    (r"(?s)(invalid document separator|out of bounds for value|must have even length contents).*", r"\1"),
    (r"(?s)(must specify a target for (?:JSON )?patch|marshalling yaml from res|unquoted value)\b.*", r"\1"),
    (r"(?s)literal sources \[.*", "a literal is not of the form key=value"),
    (r"(?s)line \[[\d ]*\] has invalid utf8.*", "a line is not UTF-8"),
    (r"(?s)\"[^\n]*\" is not a valid key name.*", "a line does not start with a valid key"),
    (r"(?s)evalsymlink failure on '[^']*(?:: |\n).*", "an inline patch is not a Kubernetes object"),
    # Inside a component, the quotes are escaped once for each level.
    (r'merging from generator &\{.*?\}: id .*?Kind:\\*"(\w+)\\*".*?Name:\\*"([^"\\]*).*?\}', r'\1 "\2"'),
    (r'; cannot merge or replace[\\"]*', ", so a generator cannot merge or replace it"),
    (r"map\[string\]interface \{\}\(nil\): ", ""),
    (r"(?s)(?: in object)?:? ?(?:&?\{|map\[|\[\]byte).*", ""),
    (r"`[^`]*`|(?<=unknown anchor )'[^']*'", "..."),
    (r"security; (?=file )", ""),
    # The rest only says that a file is not a folder, or the other way round.
    (r"accumulation err='[^']*'([^']*)': '[^']*' must resolve to a file'", r"in \1"),
    (r"(?s)'?: must build at directory: '[^']*': file is not directory.*", ""),
    (r"accumulating (?:resources|components): |accumulation err='|accumulateDirectory: \"", ""),
    (r"(?:accumulating|merging) resources from '([^']*)'", r"\1"),
    (r"(?s)(?:loading \w+ plugins: .*)?external plugins disabled.*?('.*')", r"qoslint never runs plugins, such as \1"),
)


def reason_from(stderr: str, prefix: str) -> str:
    """Returns the innermost cause, on one line. `prefix` is the folder of the copy that it was built in."""
    text = "\n".join(line for line in stderr.splitlines() if not line.startswith("# Warning"))
    text = re.sub(r"(?ims)\A.*?^error: ", "", text[:20_000])
    text = text.replace(prefix, "")
    base = re.match(_BASE, text)
    text = text[base.end() :] if base else text
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    text = (f"in {shown(base[1])}: " if base and base[1] else "") + text.replace(os.getcwd() + os.sep, "")
    text = without_url_credentials("".join(filter(str.isprintable, " ".join(text.split()))))
    return text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH] + "..."
