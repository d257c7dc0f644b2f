"""What each workflow rule does: read its inputs, call the library, write its outputs.

A stage's parameters are named after its rule's inputs, outputs, params and wildcards, and their
annotations turn the plain values into objects. Whatever a stage writes in the folder `published`
is copied to the same place in `results/`.

An edit reruns every stage of a module that imports the edited file. So the stages that fit share
no module with those that judge.
"""
