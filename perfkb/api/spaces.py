"""The verbs for configuration spaces."""

from perfkb.api.verbs import Verbs


class Spaces(Verbs):
    pass
