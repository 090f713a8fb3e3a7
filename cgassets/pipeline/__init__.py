"""The steps of a study, by topic. Each file declares its `Step`s, and then has their bodies.

A body reads tables through its `StepContext`, calls the science, checks, and returns tables. It
imports the science when it is called, so that `cgassets status` needs no pandas. `graph.py` puts
the steps in order, and `verification.py` audits a finished study.
"""
