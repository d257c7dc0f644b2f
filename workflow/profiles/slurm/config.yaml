# Memory and run time come from the data's size, and double with each retry.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
local-cores: 2
# With several outcomes on a small matrix: the jobs that one submission runs side by side, and the
# reports that it draws.
resources: {slots: 4}
group-components: {reports: 20}
