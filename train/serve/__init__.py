"""The valuation service and its page."""
