"""Changes to the executors that submit jobs to a cluster."""

import shlex
import threading
from typing import Any

from snakemake.logging import logger
from snakemake_interface_executor_plugins.registry import ExecutorPluginRegistry

REFUSAL = "refusal"
"""The attribute of a log record that holds the executor's message on a refused job."""


def adapt_cluster_executors(workflow: Any) -> None:
    """Change every such executor, unless a workflow that uses ours as a module owns them."""
    if not workflow.modifier.is_main_snakefile():
        return
    for plugin in ExecutorPluginRegistry().plugins.values():
        if plugin.common_settings.non_local_exec:
            plugin.executor = _adapted(plugin.executor)


def _adapted(executor: Any) -> type:
    class Adapted(executor):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            self._accepted: set[tuple[Any, int]] = set()
            self._was_refused = False
            super().__init__(*arguments, **keywords)

        def get_python_executable(self) -> str:
            """Quote the path, which may have spaces."""
            return shlex.quote(super().get_python_executable())

        def report_job_submission(self, job_info: Any, *arguments: Any, **keywords: Any) -> None:
            self._accepted.add((job_info.job, job_info.job.attempt))
            super().report_job_submission(job_info, *arguments, **keywords)

        def report_job_error(self, job_info: Any, msg: str | None = None, **keywords: Any) -> None:
            """Give up a job that was never accepted. A retry would only ask for more."""
            job = job_info.job
            if (job, job.attempt) not in self._accepted:
                self._was_refused = True
                logger.error(_refused(job), extra={REFUSAL: msg or ""})
                job.attempt = job.restart_times + 1
            super().report_job_error(job_info, msg=msg, **keywords)

        def shutdown(self) -> None:
            """After a refusal, do not wait for the thread that sleeps between status checks."""
            if self._was_refused:
                self.wait_thread = threading.Thread()
                self.wait_thread.start()
            super().shutdown()

    return Adapted


def _refused(job: Any) -> str:
    """Say which job was refused and what it asked for, since that is often the reason."""
    asked = [f"{name}={job.resources.get(name)}" for name in ("mem_mb", "runtime")]
    retry = ", after a failed attempt" if job.attempt > 1 else ""
    request = ", ".join([f"threads={job.threads}", *asked])
    return f"The scheduler refused a job of {job.name} ({request}){retry}."
