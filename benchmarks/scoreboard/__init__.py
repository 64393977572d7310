"""`make scoreboard` judges each emitter on the corpus of query shapes. docs/scoreboard.md has the method."""
