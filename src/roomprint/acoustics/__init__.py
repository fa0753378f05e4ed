"""What a measured impulse response says about its room."""
