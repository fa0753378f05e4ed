// Runs on the audio thread, and hands the microphone's samples to the page untouched.
registerProcessor(
  "capture",
  class extends AudioWorkletProcessor {
    process([[samples]]) {
      if (samples) this.port.postMessage(samples.slice());
      return true;
    }
  },
);
