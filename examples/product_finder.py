"""Say which product a photo shows, or that it shows none of them.

    python examples/product_finder.py CATALOGUE PHOTO...

The catalogue has a folder of pictures for each product, named by its SKU.
"""

import sys
from pathlib import Path

import regionseek

catalogue, *photos = map(Path, sys.argv[1:])

with regionseek.open("regionseek-data") as store:
    products = store.create_collection("products", exist_ok=True)
    for folder in sorted(filter(Path.is_dir, catalogue.iterdir())):
        products.add_folder(folder, prefix=f"{folder.name}/", metadata={"sku": folder.name})
    products.wait()

    searches = [{"image": photo, "group_by": "sku", "min_confidence": 0.5, "limit": 3} for photo in photos]
    for photo, hits in zip(photos, products.search_many(searches), strict=True):
        found = ", ".join(f"{hit.metadata['sku']} ({hit.confidence:.0%})" for hit in hits)
        print(f"{photo.name}: {found or 'not in the catalogue'}")
