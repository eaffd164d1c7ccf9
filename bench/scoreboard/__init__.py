"""The bands of the default fit on random problems: see "Random problems" in docs/accuracy.md."""
