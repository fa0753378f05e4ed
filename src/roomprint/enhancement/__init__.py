"""Suppress reverberation and noise, for listeners and for any recogniser.

The work is done on mono audio at 16 kHz. A spectrum is complex and `(bins, frames)`, at 62.5 frames a second.
"""
