"""Edits to a tool's description, name or parameters, and the writers behind some of them."""

from tooltrust.perturbations.edit import Edit
from tooltrust.perturbations.named import MATRIX, catalogue, select
from tooltrust.perturbations.rewriter import RewriteError, read_rewrite, rewrite_request
from tooltrust.perturbations.rewrites_file import load_rewrites
from tooltrust.perturbations.templates import template

__all__ = [
    "MATRIX",
    "Edit",
    "RewriteError",
    "catalogue",
    "load_rewrites",
    "read_rewrite",
    "rewrite_request",
    "select",
    "template",
]
