"""The printed parts: their solids, their fit checks, and the files to build them from."""
