from experiments.enhancement import listening, scenes
from experiments.tables import command

command([*listening.TABLES, *scenes.TABLES])()
