"""The verb `measure`."""

from perfkb.answers.answer import Answer
from perfkb.api.keywords import takes
from perfkb.api.verbs import Verbs
from perfkb.measuring.options import MeasureOptions


class MeasuringVerbs(Verbs):
    @takes(MeasureOptions)
    def measure(self, options: MeasureOptions) -> Answer:
        """Makes the runs that the dataset `name` still lacks, and describes the dataset.

        The command is a list of words, or a text that is split at spaces outside quotes. The other
        arguments are written as on the command line. A dry run answers with the commands instead.
        """
        from perfkb.api.campaigns import Conductor
        from perfkb.measuring.settings import Request

        conductor = Conductor(self.path, Request.of(options))
        return conductor.commands() if options.dry_run else conductor.measure()
