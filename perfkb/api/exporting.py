"""The verb that writes a dataset to a file."""

from perfkb.api.verbs import Verbs


class ExportVerbs(Verbs):
    pass
