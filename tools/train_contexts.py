"""Learn the directions in which SigLIP 2's embedding moves when a thing stays the same and only its context changes.

usage: python tools/train_contexts.py

Words and pictures share one space, so no photo is needed: each thing is described in each context. The descriptions
are model-written. Nothing stored depends on the file.
"""

import numpy as np

from regionseek_core.features import GLOBAL
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.profiles.registry import PROFILES
from regionseek_core.verification.everyday import CONTEXTS_FILE
from regionseek_services.settings import Settings

DIRECTIONS = 24
THINGS = (
    *("a shoe", "a mug", "a bottle of shampoo", "a toy car", "a pear", "a box of cereal", "a handbag", "a hammer"),
    *("a cabbage", "a can of soda", "a book", "a lamp", "a wristwatch", "a loaf of bread", "a jacket", "a sign"),
)
CONTEXTS = (
    *("{}", "a product photo of {}", "{} isolated on a white background", "{} on a black background"),
    *("{} on a shelf in a store", "{} for sale at a market, with price tags", "{} on a table", "{} on the floor"),
    *("{} in the street", "{} in a living room", "{} on the grass", "a hand holding {}", "a person with {}"),
    *("a pile of many of {}", "a crate full of {}", "a row of several of {}", "a close-up of {}"),
    *("{} seen from far away", "{} seen from above", "{} seen from the side", "a tilted phone photo of {}"),
    *("a blurry photo of {}", "a dark photo of {}", "a low resolution picture of {}", "a vector image of {}"),
)


def main():
    profile = LoadedProfile.load(PROFILES["siglip2"], ModelOptions(Settings().cache))
    texts = [[context.format(thing) for context in CONTEXTS] for thing in THINGS]
    vectors = np.array([[profile.embed_text(text).fields["siglip2"][GLOBAL] for text in row] for row in texts])
    shifts = np.concatenate(vectors - vectors.mean(axis=1, keepdims=True))
    variances, axes = np.linalg.eigh(np.cov(shifts, rowvar=False))
    # Partial whitening: each direction's length is the root of the share of it that is taken away.
    removed = 1 - np.sqrt(variances.mean() / (variances[-DIRECTIONS:] + variances.mean()))
    np.save(CONTEXTS_FILE, (axes[:, -DIRECTIONS:] * np.sqrt(removed)).T.astype(np.float16))


if __name__ == "__main__":
    main()
