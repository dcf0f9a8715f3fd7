"""Write a survey's folder: the crops, signs.geojson, signs.csv and the review page.

`folder` puts the files in place, `table` defines the CSV, and `review` builds review.html.
"""
