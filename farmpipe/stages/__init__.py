"""What each workflow rule does: read its inputs, call the library, write its outputs."""
