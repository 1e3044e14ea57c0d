"""The verb `measure`."""

from perfkb.api.verbs import Verbs


class MeasuringVerbs(Verbs):
    pass
