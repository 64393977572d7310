"""A lab's state, and the steps that change or check it."""
