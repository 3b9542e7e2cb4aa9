"""The catalogue of closed-form bounds, their witnesses and the claim parser."""
