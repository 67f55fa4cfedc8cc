"""What qoslint knows about a kind of object. The table of these records is in `qoslint.kinds`."""

from enum import Enum, StrEnum, auto
from typing import TYPE_CHECKING

from qoslint.model.placement import Portion
from qoslint.model.record import Record

if TYPE_CHECKING:
    from qoslint.model.operators import Operator

ANY = "*"  # as a kind's name, every kind of the group. `*.example.com` is every group under example.com


class Outcome(StrEnum):
    """What became of a file or an object."""

    CHECKED = "checked"
    USED = "used"  # by something that is checked, as a ConfigMap or a chart's source is
    HARMLESS = "harmless"  # it makes no pods, and changes none
    EXCLUDED = "excluded"  # only of files
    NOT_CHECKED = "not-checked"


class Category(StrEnum):
    """How an object is read."""

    WORKLOAD = auto()  # one of Kubernetes' own
    CUSTOM_WORKLOAD = auto()  # it holds whole pod templates
    POLICY = auto()  # it affects pods from outside, and has a reader
    ADMISSION_POLICY = auto()  # it is kept whole, for an engine in policies/
    CLAIM = auto()
    TEMPLATE = auto()  # OpenShift's, which holds other objects
    RELEASE = auto()  # it stands for manifests that are kept elsewhere
    OPERATED = auto()  # an operator makes pods for it, whose spec is not in the object, or not all of it
    CHANGES_PODS = auto()  # it may change, refuse or place other objects' pods, and has no reader
    USED = auto()
    HARMLESS = auto()
    REMOVED = auto()  # in a version that only older clusters serve
    MISNAMED = auto()  # served by no cluster
    UNKNOWN = auto()


class Sizes(Enum):
    """Which `requests` and `limits` in an object are taken for Kubernetes' own."""

    ALL = auto()
    LIKELY = auto()  # those that have the place and the shape of a container's
    UNITS = auto()  # as LIKELY, but the operator raises a limit to its request
    IN_CONTAINERS = auto()  # as LIKELY, but only in a list of containers: the others have the operator's own units
    NONE = auto()  # they mean something else here, or the object holds only data


class Factor(Record):
    """One of the numbers that are multiplied to give a pod count, such as `replicas` or `parallelism`."""

    path: str
    default: int = 1


class TemplatePath(Record):
    """Where a kind keeps pod templates. Paths are dotted; in `each`, `[]` is every item and `*` every value."""

    each: str = "spec"
    template: str = "template"  # this and the rest are relative to `each`
    replicas: tuple[Factor, ...] = (Factor("replicas"),)
    max_replicas: tuple[Factor, ...] = ()
    surge: str = ""
    default_surge: Portion = Portion()
    per_node: bool = False
    part: str = ""  # its name, where `each` does not give one
    needs_image: bool = True  # or else the operator fills it in


class Kind(Record):
    """One row of the table of kinds."""

    group: str = ""  # empty for Kubernetes' core group
    name: str = ANY
    category: Category = Category.UNKNOWN
    sizes: Sizes = Sizes.LIKELY
    versions: tuple[str, ...] = ()  # those that are read, the preferred one first. None means any
    is_namespaced: bool = True
    is_for_scheduling: bool = False  # only `simulate` reads it, and it is harmless to other commands
    # A pattern. An object is harmless if it matches none of its keys and values, apart from those in `metadata`.
    matters_if: str = ""
    templates: tuple[TemplatePath, ...] = ()
    operator: "Operator | None" = None  # how its pods are made, if that is known
    is_linked: bool = False  # an operator reads it for the pods of another object

    @property
    def key(self) -> tuple[str, str]:
        return self.group, self.name

    @property
    def api_versions(self) -> tuple[str, ...]:
        return tuple(f"{self.group}/{version}" if self.group else version for version in self.versions)

    @property
    def full_name(self) -> str:
        """As kubectl accepts it, such as `Deployment.apps`."""
        return f"{self.name}.{self.group}" if self.group else self.name
