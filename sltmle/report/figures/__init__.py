"""The figures of a report, each fit for a paper."""
