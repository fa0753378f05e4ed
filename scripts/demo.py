"""Write the demo's recording and its room's response to a folder: python scripts/demo.py FOLDER"""

import sys
from pathlib import Path

from roomprint.audio import write_audio
from roomprint.rows import RATE_HZ
from roomprint.simulation.example import example_recording

folder = Path(sys.argv[1])
recording, response = example_recording()
write_audio(folder / "synthetic-speech.wav", recording, rate_hz=RATE_HZ, overwrite=True)
write_audio(folder / "simulated-room.wav", response, rate_hz=RATE_HZ, overwrite=True)
print("\nThis example is synthetic speech in a simulated room. `analyze` hears only the speech;")
print("`measure` then reads the true figures from the room's impulse response.\n")
