"""Renders what a chart's flags can switch on, and finds out whether its users can size every container.

`outline` lists the containers in the templates, with the conditions above each. `search` has `solver` meet those
conditions and helm confirm it. `sizing` fills the resources keys, `faults` judges the result, and `auditor` runs them.
"""
