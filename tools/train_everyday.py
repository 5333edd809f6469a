"""Learn what SigLIP 2 makes of everyday photos: their mean embeddings, and their commonest subjects.

usage: python tools/train_everyday.py PHOTOS.tar

The shipped file was learned from 600 photos of PASCAL VOC 2007. Nothing stored depends on it, but the weights of
`verification/identity.py` were fitted beside one like it.
"""

import sys
import tarfile

import numpy as np

from regionseek_core.features import GLOBAL, REGIONS
from regionseek_core.fields.siglip2 import SIGLIP2_FIELD
from regionseek_core.imaging.decode import decode
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.hybrid import HYBRID
from regionseek_core.profiles.loaded import LoadedProfile
from regionseek_core.vectors import directions, spherical_kmeans, unit
from regionseek_core.verification.everyday import FILE
from regionseek_core.verification.windows import MIDDLE, WHOLE, WINDOWS
from regionseek_services.settings import Settings

PHOTOS, SUBJECTS, ITERATIONS = 600, 64, 10


def main(archive):
    profile = LoadedProfile.load(HYBRID, ModelOptions(Settings().cache))
    with tarfile.open(archive) as tar:
        members = sorted((member for member in tar if member.name.endswith(".jpg")), key=lambda member: member.name)
        photos = (decode(tar.extractfile(member).read()).image for member in members[-PHOTOS:])
        fields = [profile.analyse(photo).as_image().embedding.fields[SIGLIP2_FIELD.name] for photo in photos]
    whole = np.mean([each[GLOBAL] for each in fields], axis=0)
    windows = unit(np.array([each[WINDOWS] for each in fields], np.float32))
    window, region = windows.mean(axis=(0, 1)), np.concatenate([each[REGIONS] for each in fields]).mean(axis=0)
    main_regions = np.array([each[REGIONS][0] for each in fields])
    points = unit(np.concatenate([windows[:, WHOLE] - window, windows[:, MIDDLE] - window, main_regions - region]))
    seeds = np.random.default_rng(0).permutation(points)[:SUBJECTS]
    subjects = directions(points, spherical_kmeans(points, seeds, ITERATIONS))
    np.save(FILE, np.vstack([whole, window, region, subjects]).astype(np.float16))


if __name__ == "__main__":
    main(sys.argv[1])
