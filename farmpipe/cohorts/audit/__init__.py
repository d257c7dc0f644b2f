"""The audit of a cohort of any kind: what else than biology could make its genes predict.

Each rival explanation becomes a stratum within which samples are compared, a group that stays on
one side of every split, or a hurdle that a finding has to survive.
"""
