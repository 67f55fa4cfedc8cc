"""A team's own rules, written in CEL. This package is imported only when the config has some.

The library is cel-python 0.3, its last release in pure Python. Later ones, and the other CEL libraries, need compiled
code that has no build for Alpine, and a dependency cannot be made conditional on the C library. It checks no types,
and lets some errors pass as values, so `type_check` and `functions` add that. A test compares the result with cel-cpp.
"""
