"""Results as text, Markdown, HTML and JUnit. All but `html` use the standard library only."""
