"""Train a recogniser from audio and transcripts: HMMs on dry speech, then a network in rooms."""
