"""The same inference, spread over Ray."""
