"""Graphs and results as text, Mermaid, DOT, SVG and HTML."""
