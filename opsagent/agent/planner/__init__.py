"""The harness for a small model: code offers a few steps at a time, and the model picks among them."""
