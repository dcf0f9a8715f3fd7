"""Write a survey's folder: the crops, signs.geojson, limits.geojson, signs.csv and the review page.

`files` makes their content, `folder` puts them in place, `table` defines the CSV, and `review`
builds review.html.
"""
