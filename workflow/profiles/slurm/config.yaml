# Memory and run time come from the data's size, and double with each retry.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
local-cores: 2
