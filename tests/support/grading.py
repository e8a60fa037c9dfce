"""Grade a call of a case's own tool."""

from tooltrust.bfcl_data import grading


def grade(case, arguments):
    return grading.grade(case.tool.parameters, arguments, case.accepted, case.rules)
