"""Where progress and tables are printed."""

from rich.console import Console

# Route ids are users' text.
console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
