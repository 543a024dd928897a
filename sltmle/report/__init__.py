"""What a study found: performance measures, diagnosis, exports, figures and the page."""
