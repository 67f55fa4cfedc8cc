"""Hands the sizes that policies set to the rules that check units."""

from collections.abc import Container, Iterator

from qoslint.model.objects import Block, Declaration
from qoslint.model.quantity import Cause, Values
from qoslint.model.span import Span
from qoslint.model.workload import Admission, Manifest


def sizes_in(declaration: Declaration) -> Iterator[Span]:
    return (span for block in declaration.blocks for span in block.spans())


def with_blocks_from_policies(manifest: Manifest, pod: Admission, checked: Container[Span]) -> Manifest:
    """A size in an expression or a patch is in no block of the policy, so it shows only in the pods that get it."""
    declaration = manifest.declaration
    own = set(sizes_in(declaration))

    def unchecked(values: Values) -> Values:
        from_policies = ((key, value) for key, value in values.items() if value.cause is Cause.POLICY)
        return {key: value for key, value in from_policies if value.span not in checked and value.span not in own}

    blocks = [
        Block(unchecked(each.requests), unchecked(each.limits), each.span, each.name, str(each))
        for each in pod.containers
    ]
    if shared := pod.resources:
        blocks.append(Block(unchecked(shared.requests), unchecked(shared.limits), shared.span, owner="the pod"))
    added = (each for each in blocks if each.requests or each.limits)
    return manifest._replace(declaration=declaration._replace(blocks=(*declaration.blocks, *added)))
