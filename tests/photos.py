"""Real photos, from scikit-image's sample data."""

from io import BytesIO

from PIL import Image
from skimage import data


def photo(name, box=(0, 0, 1, 1), side=320):
    image = Image.fromarray(getattr(data, name)()).convert("RGB")
    image = image.crop([round(share * size) for share, size in zip(box, image.size * 2, strict=True)])
    image.thumbnail((side, side))
    image.save(output := BytesIO(), "JPEG", quality=90)
    return output.getvalue()


CAT, CROPPED_CAT, SMALL_CAT = photo("chelsea"), photo("chelsea", (0.1, 0.1, 0.9, 0.9)), photo("chelsea", side=200)
OTHERS = {name: photo(name) for name in ("coffee", "astronaut", "rocket", "coins")}
