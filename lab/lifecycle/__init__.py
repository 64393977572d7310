"""This package holds a lab's state, and the steps that change or check it."""
