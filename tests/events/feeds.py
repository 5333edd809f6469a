from regionseek_core import v1
from regionseek_core.catalog import collections, events, images
from regionseek_core.catalog.database import Database
from tests.pictures import picture


def summary(found):
    return [(event.type, event.image_id) for event in found]


def add(photos, image_id, **metadata):
    photos.add(picture(len(image_id)), image_id, metadata)
    photos.wait()


def record_match(folder, image_id, search, scope=""):
    """As a saved search does, in the collection "photos" of an embedded store."""
    catalog = Database.in_file(folder / "catalog.sqlite3")
    with catalog.write() as tx:
        collection = collections.named(tx, "photos")
        row = images.by_ids(tx, collection.key, [image_id])[image_id]
        events.record_matches(tx, collection, [events.Match(row, search, 0.75, v1.Box(right=0.5, bottom=1), scope)])
    catalog.close()
