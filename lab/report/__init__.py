"""This package writes graphs and results as text, Mermaid, DOT, SVG and HTML."""
