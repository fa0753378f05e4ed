from experiments.blind_estimation.command import reproduce

reproduce()
