from experiments.matching import sound
from experiments.room.bench import Bench, Table
from experiments.tables import command


def recognition(bench: Bench) -> Table:
    from experiments.matching.recognition import word_errors

    return word_errors(bench)


command(sound.TABLES, [recognition])()
