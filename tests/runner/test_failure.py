"""Which of a run's failures is told, where jobs have several attempts."""

from farmpipe.commands.failure import explain_failure
from farmpipe.runner.events import JobFailed, JobFinished, JobStarted, Raised

SBATCH = "SLURM sbatch failed. The error message was '{}'.\n    sbatch call:\n        sbatch -J x\n"


def attempt(job, megabytes, remark=""):
    return [JobStarted(job, "load", f"mem_mb={megabytes}"), JobFailed(job, [f"{job}.log"], remark)]


def test_a_job_that_succeeded_when_retried_is_not_blamed(tmp_path):
    for job in 1, 2:
        (tmp_path / f"{job}.log").write_text(f"Error: cause {job}\n")
    events = [*attempt(1, 10), *attempt(2, 10), JobFinished(2), Raised("A job failed.")]
    assert explain_failure(1, events, "", tmp_path) == f"cause 1\nLog: {tmp_path}/1.log"


def test_a_retry_that_is_refused_for_its_size_keeps_the_first_cause(tmp_path):
    too_large = SBATCH.format("sbatch: error: too large")
    events = [*attempt(1, 10, "OUT_OF_MEMORY"), *attempt(1, 20, too_large)]
    message = explain_failure(1, [*events, *attempt(1, 40, too_large)], "", tmp_path)
    assert message.index("OUT_OF_MEMORY") < message.index("mem_mb=20") < message.index("too large")
    assert message.count("too large") == 1 and "sbatch -J" not in message
