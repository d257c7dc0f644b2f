"""Call the stage that the rule's params name, in a fork of the warm process if the run has one."""

from farmpipe.runner.job import Call, perform
from farmpipe.runner.warm import hand_over, has_warm_process

call = Call.of(snakemake)
if has_warm_process():
    hand_over(call)
perform(call)
