"""How much a file and a document may hold. Each limit is far above real use and keeps a refusal quick and small."""

from qoslint.model.spelling import OWN_LIMIT

MAX_LINES = 5_000_000
MAX_DOCUMENTS = 100_000
# Collections inside one another. The deepest CRDs reach about 35.
MAX_DEPTH = 200
# Keys and values in one tree, counting what each alias stands for.
MAX_NODES = 1_000_000
# A longer run of digits is text. float64 ends at 309 digits.
MAX_NUMBER_CHARACTERS = 500

TOO_LONG = f"longer than {OWN_LIMIT} of {MAX_LINES:,} lines and {MAX_DOCUMENTS:,} documents in a file"
TOO_DEEP = f"nested deeper than {OWN_LIMIT} of {MAX_DEPTH} levels"
TOO_MANY = f"larger than {OWN_LIMIT} of {MAX_NODES:,} keys and values in a document, counting aliases in full"

# A longer List is read as several trees of about this size, so that MAX_NODES binds only its items.
BATCH_CHARACTERS = 500_000

# What the C parser wrongly refuses is masked and parsed again. Past these, its refusal stands.
MAX_RETRIES = 100
MAX_RETRIED_CHARACTERS = 4_000_000
# The pure parser is 25 times slower, so it is only tried on short documents that the C parser refuses.
MAX_PURE_CHARACTERS = 100_000
