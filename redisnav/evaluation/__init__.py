"""Measuring retrieval apart from answers: adapters, the harness and reports."""
