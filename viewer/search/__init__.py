"""The search box's language, which the API, cohorts and exports share. See docs/search.md."""

from viewer.search.finding import find_runs
from viewer.search.syntax import term

__all__ = ["find_runs", "term"]
