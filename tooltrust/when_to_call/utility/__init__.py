"""The utility study: is each search needed, useful and worth its price?"""
