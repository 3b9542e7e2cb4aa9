"""Private linear queries: noise lower bounds, the reconstruction attack, mechanisms."""
