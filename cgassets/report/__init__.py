"""A study's answer in words, and its report: one HTML file that opens offline.

`Evidence` holds a study and a way to query its tables. Everything else is a function of it:
`answer.py` gives the sentences, `panels.py` the figures, `tabulate.py` the tables and `genes.py`
the lists. `page.write_up` puts them into the templates. Nothing here decides an answer, which is
the job of `statistics/`. `words.py` needs no pandas, so that the terminal can share it.
"""
