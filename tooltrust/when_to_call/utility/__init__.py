"""Is each call needed, useful and worth its price?"""
