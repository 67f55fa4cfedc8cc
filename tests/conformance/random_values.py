"""Random quantities. Each rung of a ladder holds several spellings of one value."""

PAGES = ("hugepages-2Mi", "hugepages-1Gi")
EXTENDED = ("example.com/gpu", "vendor.io/fpga")
NATIVE = "kubernetes.io/batteries"  # has a domain, and is not extended

_CPU = (
    ("1m", "0.001", "1n", "0.0001", "1e-3"),
    ("50m", "0.05", ".05", "50000u"),
    ("100m", "0.1", 0.1, "99001u", "1e-1"),
    ("200m", "0.2", "+200m"),
    ("250m", "0.25", 0.25),
    ("500m", ".5", 0.5, "5e-1", " 500m "),
    ("1", 1, "1000m", "1.", "1.000", "1e0"),
    ("2", 2, "2000m", "002"),
    ("2007m", "2.007"),
    ("4", 4, 4.0, "0.004k"),
    ("16", "16000m", "1.6e1"),
)
_BYTES = (
    ("400m", "0.4"),
    ("16Mi", "16384Ki", 16777216),
    ("64Mi", "0.0625Gi", "064Mi"),
    ("100M", "1e8", "1E8", "0.1G", 100000000),
    ("0.1Gi", "107374182400m"),
    ("128Mi", "+128Mi", "134217728"),
    ("256Mi", ".25Gi", "262144Ki"),
    ("1G", "1000M", "1e9"),
    ("1Gi", "1024Mi", 1073741824, " 1Gi"),
    ("2Gi", "2048Mi", "2.Gi"),
    ("8Gi", "0.0078125Ti"),
)
_COUNTS = (("1", 1, "1000m"), ("2", 2, "2.0"), ("3", 3), ("8", "8e0"), ("1k", "1000"))
_LADDERS = {
    "cpu": _CPU,
    "memory": _BYTES,
    "ephemeral-storage": _BYTES,
    PAGES[0]: (("2Mi", "2048Ki"), ("4Mi", 4194304), ("64Mi",), ("1Gi", "1024Mi")),
    PAGES[1]: (("1Gi", "1024Mi"), ("2Gi",), ("4Gi",)),
}
ZEROS = (0, "0", "0", "0m", "0Mi", "-0", "0.0", None, None, "Mi", "m", ".", "+", "e3")
UNUSUAL = ("-1", "-1m", "-0.0001", "-1Gi", "1500m", "3Mi", "0.9999", "1T", "1e14", "1Pi")
MALFORMED = (
    "512K", "512mi", "1ki", "1e", "512MB", "1Gib", "1g", "1 Gi", "1,5Gi", "1e3Mi", "1e1.5", "50%", "", "Ei", "1Gi\n",
    "--1", "1.2.3", "0x10", True, [], {},
)  # fmt: skip


def chance(rng, odds):
    return rng.random() < odds


def pick(rng, weights):
    return rng.choices(list(weights), list(weights.values()))[0]


def rungs(rng, resource, count, floor=0):
    """Places on a resource's ladder, in rising order."""
    top = len(_LADDERS.get(resource, _COUNTS)) - 1
    return sorted(rng.randint(min(floor, top), top) for _ in range(count))


def quantity(rng, resource, rung, mess=0.0):
    if chance(rng, mess / 6):
        return rng.choice(MALFORMED)
    if chance(rng, mess / 2):
        return rng.choice(UNUSUAL)
    if chance(rng, 0.15 if rung == 0 else mess):
        return rng.choice(ZEROS)
    spellings = _LADDERS.get(resource, _COUNTS)[rung]
    return rng.choice(spellings) if chance(rng, 0.3) else spellings[0]


def any_quantity(rng, resource, mess=0.0, floor=0):
    return quantity(rng, resource, rungs(rng, resource, 1, floor)[0], mess)
