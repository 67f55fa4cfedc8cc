"""How much a document may hold. Each limit is far above real use and keeps a refusal quick and small."""

# Collections inside one another. The deepest CRDs reach about 35.
MAX_DEPTH = 200
# Values in one tree, counting what each alias stands for. A long List is read as several trees.
MAX_NODES = 1_000_000

TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
TOO_MANY = f"larger than the limit of {MAX_NODES:,} values in a document, counting aliases in full"
