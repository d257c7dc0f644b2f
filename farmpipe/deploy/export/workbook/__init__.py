"""A model as a workbook with live formulas.

A lab fills in Expression and Covariates, and reads Results. Formulas reach the inputs through INDEX
on whole sheets, so that moving or deleting cells breaks none. Whatever is not a number in the
working is a word that says why, and no formula takes it for 0.
"""
