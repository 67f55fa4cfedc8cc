"""One module per rule: its name is the id, its docstring the manual. Internal."""
