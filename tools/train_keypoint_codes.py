"""Learn the projection that turns RootSIFT descriptors into binary codes.

usage: python tools/train_keypoint_codes.py PHOTOS.tar

Each photo is warped and recompressed, which gives pairs of descriptors of one point. Their differences are whitened
(Mikolajczyk and Matas), so that a bit depends on what tells points apart and not on what a warp disturbs. The shipped
file was learned from SIMPLIcity's 1,000 photos. A new one makes stored keypoints incomparable.
"""

import io
import sys
import tarfile

import cv2
import numpy as np
from PIL import Image

from regionseek_core.keypoints.codes import HALF_BITS, PROJECTION_FILE
from regionseek_core.keypoints.description import DIMENSIONS, MIRRORED
from regionseek_core.keypoints.extraction import root_sift

EVERY = 2
KEPT = 44  # dimensions of each half
LEADING = 32  # bits of each half that are single principal directions, and so independent of each other


def pairs(photo, chance):
    """(2, pairs, dimensions) descriptors of the same points in a photo and in a warped copy."""
    grey = np.asarray(photo.convert("L"))
    turn = cv2.getRotationMatrix2D((0, 0), chance.uniform(0, 360), chance.uniform(0.7, 1.4))[:, :2]
    linear, middle = turn @ (np.eye(2) + chance.normal(0, 0.1, (2, 2))), np.array(grey.shape[::-1]) / 2
    shift = middle - linear @ middle
    warped = cv2.warpAffine(grey, np.column_stack([linear, shift]), grey.shape[::-1], flags=cv2.INTER_CUBIC)
    warped = 255 * (cv2.GaussianBlur(warped, (0, 0), chance.uniform(0.1, 1)) / 255) ** chance.uniform(0.7, 1.4)
    _, saved = cv2.imencode(".jpg", warped.astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, int(chance.integers(30, 90))])
    frames, first = root_sift(grey.astype(np.float32))
    others, second = root_sift(cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE).astype(np.float32))
    places, radii = frames[:, :2] @ linear.T + shift, frames[:, 2:] @ linear.T
    reach = np.linalg.norm(radii, axis=1)[:, None]
    near = np.linalg.norm(places[:, None] - others[:, :2], axis=2) < 0.2 * reach
    one, other = np.nonzero(near & (np.linalg.norm(radii[:, None] - others[:, 2:], axis=2) < 0.35 * reach))
    return np.stack([first[one], second[other]])


def half(first, second, sign, chance):
    """(dimensions, HALF_BITS) weights over the part of a descriptor that mirroring multiplies by `sign`."""
    identity = np.eye(DIMENSIONS)
    basis = (identity + sign * identity[MIRRORED])[:, np.arange(DIMENSIONS) < MIRRORED]
    noise, axes = np.linalg.eigh(np.cov((first - second) @ basis, rowvar=False))
    whitening = basis @ axes / np.sqrt(noise + 0.05 * noise.mean())
    spread, axes = np.linalg.eigh(np.cov(first @ whitening, rowvar=False))
    principal = (whitening @ axes / spread**0.15)[:, ::-1][:, :KEPT]
    turns = np.hstack([np.linalg.qr(chance.normal(size=(KEPT, KEPT)))[0] for _ in range(HALF_BITS // KEPT + 1)])
    weights = np.hstack([principal[:, :LEADING], principal @ turns])[:, :HALF_BITS]
    return weights / np.linalg.norm(weights, axis=0)


def main(archive):
    chance = np.random.default_rng(0)
    with tarfile.open(archive) as tar:
        members = sorted((member for member in tar if member.name.endswith(".jpg")), key=lambda member: member.name)
        photos = (Image.open(io.BytesIO(tar.extractfile(member).read())) for member in members[::EVERY])
        first, second = np.concatenate([pairs(photo, chance) for photo in photos], axis=1)
    steady, negated = (half(first, second, sign, chance).astype(np.float16) for sign in (1, -1))
    thresholds = np.concatenate([np.median(first @ steady, axis=0), np.zeros(HALF_BITS)])
    np.save(PROJECTION_FILE, np.vstack([np.hstack([steady, negated]), thresholds]).astype(np.float16))
    print(f"Learned from {len(first):,} pairs.")


if __name__ == "__main__":
    main(sys.argv[1])
