"""The records of a survey's signs, and the files in which they are stored.

`sign` defines the records and `faces` builds them. `geojson` writes them and `loading` reads them
again. It relies on `gis` for files that other programs saved, and on `migrations` for old formats.
"""
