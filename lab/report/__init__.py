"""This package shows graphs and results as text, Mermaid, DOT, SVG and HTML."""
