"""Every command of the command line."""

from tooltrust.cli import edits, history, proxy, studies
from tooltrust.cli.config import ConfiguredCommand, configured
from tooltrust.cli.help import HelpCommand
from tooltrust.cli.root import new_app
from tooltrust.core.options import InFile
from tooltrust.studies import NAMES, options_of

app = new_app()
for _name in NAMES:
    studies.add_study(app, _name, options_of(_name))
_VALUE = InFile.VALUE
app.command(
    cls=configured(
        studies.WritingCommand,
        out=InFile.OUTPUT,
        fail_over=_VALUE,
        allow_undecided=_VALUE,
        json=_VALUE,
    )
)(studies.compare)
app.command(cls=configured(ConfiguredCommand, json=_VALUE))(studies.report)
app.command(cls=configured(ConfiguredCommand, description=_VALUE, edit=_VALUE))(edits.edits)
# These two read no settings file: a client starts the proxy in whatever folder it has open.
app.command(cls=HelpCommand)(proxy.proxy)
app.add_typer(history.app, name="history")
