"""The plan of each of a study's outcomes, once its files have been read."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from farmpipe.config.outcomes import SeveralOutcomes
from farmpipe.runner.plan import Plan, dump
from farmpipe.storage.outcome_list import ListedOutcome, loaded_analysis, read_outcomes
from farmpipe.storage.published import publication_time


class OutcomePlans:
    """Outcomes go by their folders here. Nothing may be asked before `load_outcomes` has run."""

    def __init__(self, plan: Plan, folder: str) -> None:
        assert plan.outcomes is not None
        self._plan, self._folder = plan, Path(folder)
        self._study = SeveralOutcomes(plan.outcomes)
        self._plans: dict[str, Plan] = {}
        self._were_loaded = loaded_analysis(self._folder) == plan.analysis
        published = publication_time(self._folder.parents[1])
        self._were_published = self._were_loaded and published >= self._folder.stat().st_mtime

    def are_known(self, files_may_change: bool) -> bool:
        """Tell whether the run began with the cohorts of this very analysis.

        A host workflow may yet rewrite the files, so there the last run must be unfinished.
        """
        return self._were_loaded and not (files_may_change and self._were_published)

    @cached_property
    def analysed(self) -> dict[str, ListedOutcome]:
        listed = read_outcomes(self._folder)
        return {outcome.target.folder: outcome for outcome in listed if not outcome.reason}

    def plan(self, outcome: str) -> Plan:
        """Return the plan that a study of this outcome alone would have."""
        if outcome not in self._plans:
            listed = self.analysed[outcome]
            config = self._study.config_of(listed.target, list(listed.left_out))
            self._plans[outcome] = replace(self._plan, config=dump(config), outcomes=None)
        return self._plans[outcome]
