from experiments.room import accuracy, activity, embedding, trust
from experiments.room.bench import Bench, Table
from experiments.tables import command

PLOT = "docs/images/accuracy.png"


def plot(bench: Bench) -> Table:
    accuracy.scatter_plots(bench).savefig(PLOT, dpi=80)
    yield from (["Wrote"], [PLOT])


command([*accuracy.TABLES, *trust.TABLES, *activity.TABLES, *embedding.TABLES], [plot])()
