"""What the Snakefile needs to plan, guard and run its jobs.

Every run imports this package before it can tell that there is nothing to do, so it imports no
numerical library.
"""

from pathlib import Path

WORKFLOW = Path(__file__).parents[1] / "workflow"
