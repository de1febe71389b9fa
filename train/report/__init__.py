"""The pages: report.html for a model, and a valuation sheet for a home."""
