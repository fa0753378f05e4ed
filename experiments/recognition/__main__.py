from experiments.recognition import calibration, errors, parts
from experiments.tables import command

command([*errors.TABLES, parts.parts], [errors.own_vocabulary, calibration.weights])()
