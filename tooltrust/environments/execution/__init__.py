"""Tasks whose rules are plain, but whose steps are many.

environment       easy                       medium                  hard
lists             3-4 items                  8-10                    16-20
dates             within a month             across months           across 8-82 years
code, code_chain  no loop                    5-9 rounds, or a slice  40-200 rounds
schedules         1-2 meetings               4-5                     10-12, out of order
regex             runs of digits or letters  character classes       look-around, lazy repeats
"""
