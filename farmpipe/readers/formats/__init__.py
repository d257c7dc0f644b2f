"""What is known about each file format, in a module of its own.

`matrix_files.py` and `table_files.py` choose among them.
"""
