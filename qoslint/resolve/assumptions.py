"""Tells what is certain about operators' pods from what is assumed."""

from collections.abc import Iterator, Sequence

from qoslint.model.scope import Contents, Part
from qoslint.model.spelling import listed
from qoslint.model.workload import Manifest


def has_assumptions(manifests: Sequence[Manifest]) -> bool:
    return any(each.operator.certain or each.operator.caveat for each in manifests if each.operator)


def without_assumptions(part: Part) -> Part:
    """Takes out the sizes that an installation can change, and the pods that may differ in any way."""
    contents = Contents.joined([part.contents])
    contents.manifests = []
    for manifest in part.contents.manifests:
        facts, written = manifest.operator, manifest.declaration
        if facts and facts.certain == ():  # a patch may replace either side, but a wrong unit is still a mistake
            sides = tuple(side for block in written.blocks for side in block.sides_apart())
            contents.others.append(written._replace(blocks=sides))
        elif facts and facts.caveat and not written.refusals:
            contents.others.append(written)
        elif facts and facts.certain:
            contents.manifests.append(manifest._replace(pod=manifest.pod._replace(containers=facts.certain)))
        else:
            contents.manifests.append(manifest)
    return part._replace(contents=contents)


def describe_assumptions(manifests: Sequence[Manifest]) -> Iterator[str]:
    if names := sorted({each.operator.operator for each in manifests if each.operator and each.operator.certain}):
        yield f"some sizes are the defaults of {listed(names)}, which your installation may change"
