"""Recognises text that may be a credential, so that no report shows it."""

import re

# Part of a key, a variable or a flag whose value is likely to be secret.
CREDENTIAL_NAME = (
    r"(?:pass(?:w|phrase|(?![a-z]))|(?<![a-z])(?:pwd?|pin|dsn)(?![a-z])|secret|token|credential|private|key|auth(?!or))"
)

_CREDENTIAL = "|".join(
    (
        rf"""{CREDENTIAL_NAME}[\w.-]{{0,80}}+["']?\s*+[:=]\s*+[^\s{{\[]""",  # password: x
        rf"""(?<![\w-])--?[\w.-]{{0,80}}{CREDENTIAL_NAME}[\w-]{{0,80}}+["',\s]++\S""",  # --password x
        rf"""{CREDENTIAL_NAME}\w{{0,80}}+["']?\s*+,\s*+["']?value""",  # {name: PASSWORD, value: x}
        r"://[^/\s:@]*+:[^/\s@]++@",
        r"PRIVATE KEY",
    )
)


def names_credential(text: str) -> bool:
    return re.search(CREDENTIAL_NAME, text, re.IGNORECASE) is not None


def has_credential(line: str) -> bool:
    """Says whether a line gives a value to something with a name such as `password`, or has one in a URL."""
    return re.search(_CREDENTIAL, line, re.IGNORECASE) is not None


def without_url_credentials(text: str) -> str:
    """Removes the user and password from each URL in a text, and hides the tokens in its query."""
    if "://" not in text and "?" not in text:
        return text
    text = re.sub(r"(?<=://)(?!git@)[^/\s]*@", "", text)
    return re.sub(r"(?i)(?<=[?&])([\w-]*(?:token|sig|signature|key|secret|password))=[^&\s'\"]*", r"\1=...", text)
