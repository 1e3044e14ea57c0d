"""The verbs that draw and report."""

from perfkb.api.verbs import Verbs


class ReportingVerbs(Verbs):
    pass
