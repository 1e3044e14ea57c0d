"""The data of `perfkb demo`, measured by examples/measure_demo_data.py."""
