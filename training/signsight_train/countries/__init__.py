"""Teach a model the signs of countries other than Germany, from their official drawings.

`catalogued` reads the countries that the catalogue describes. `adding` implements `fit --country`,
for which a user supplies the drawings of any other country.
"""
