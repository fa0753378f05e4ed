import signal

from experiments.blind_estimation.command import reproduce

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers stop too
reproduce()
