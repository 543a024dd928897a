"""Rules that choose columns before a learner sees them."""
