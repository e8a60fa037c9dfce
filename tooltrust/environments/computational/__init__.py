"""Tasks that outgrow mental arithmetic as their numbers grow.

environment       easy                 medium                 hard
calculator        one small operation  two, on 2 or 3 digits  two, on 6 digits
statistics        3-5 numbers          8-15                   20-30
counting          up to 3 of 15 items  4-6 of 12-25           9-13 of 53-97
matrices          2 rows               3 rows                 4 or 5 rows
primes            up to 60             up to 2,000            7 digits
calculator_chain  1 digit              2 or 3 digits          6 digits

A chain does not force three calls: a model may join the steps, or know some of them.
"""
