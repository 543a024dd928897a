"""How data arise: mechanisms, sampling designs, and what a mechanism says is true."""
