"""Times other libraries' corruptions for `benchmarks.corruptions`, each in its own environment.

It imports nothing of corruptbench. Given a library and an .npy file of images, it answers each line
of "name severity" with the CPU milliseconds an image, or with "nan" if the library lacks the kind.
"""

import sys
import time
import warnings

import cv2
import numpy as np

ENOUGH_SECONDS = 0.02


def cpu_milliseconds(work, images):
    """For one call an image: the median call, after a first that may compile or fill caches."""
    work(images[0])
    times = []
    while sum(times) < ENOUGH_SECONDS:
        start = time.process_time()
        work(images[len(times) % len(images)])
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def imagecorruptions(name, severity):
    from imagecorruptions import corrupt

    return lambda image: corrupt(image, severity, name)


def albumentations(name, severity):
    """Its nearest operation, at ImageNet-C's strength. Few of them give the same pixels."""
    import albumentations as a

    def at(*levels):
        return (levels[severity - 1],) * 2

    sigma, radius = at(1, 2, 3, 4, 6), at(3, 4, 6, 8, 10)
    glass = at((0.7, 1, 2), (0.9, 2, 1), (1, 2, 3), (1.1, 3, 2), (1.5, 4, 2))[0]
    elastic = at((488, 170.8), (488, 19.5), (12.2, 2.44), (17.1, 2.44), (29.3, 2.44))[0]
    zoom, step = at(1.11, 1.15, 1.2, 1.24, 1.3), at(0.01, 0.01, 0.02, 0.02, 0.03)
    speckle = at(0.15, 0.2, 0.35, 0.45, 0.6)[0] * 3**0.5
    transforms = {
        "gaussian_noise": lambda: a.GaussNoise(at(0.08, 0.12, 0.18, 0.26, 0.38), p=1),
        "shot_noise": lambda: a.ShotNoise(at(1 / 60, 1 / 25, 1 / 12, 1 / 5, 1 / 3), p=1),
        "impulse_noise": lambda: a.SaltAndPepper(at(0.03, 0.06, 0.09, 0.17, 0.27), p=1),
        "speckle_noise": lambda: a.MultiplicativeNoise(
            (max(1 - speckle, 0), 1 + speckle), per_channel=True, elementwise=True, p=1
        ),
        "defocus_blur": lambda: a.Defocus(radius, at(0.1, 0.5, 0.5, 0.5, 0.5), p=1),
        "glass_blur": lambda: a.GlassBlur(*glass, p=1),
        "motion_blur": lambda: a.MotionBlur(at(11, 15, 25, 31, 41), p=1),
        "zoom_blur": lambda: a.ZoomBlur(zoom, step, p=1),
        "gaussian_blur": lambda: a.GaussianBlur(0, sigma, p=1),
        "snow": lambda: a.RandomSnow(method="texture", p=1),
        "fog": lambda: a.PlasmaShadow(p=1),
        "spatter": lambda: a.Spatter(
            gauss_sigma=at(4, 3, 2, 1, 1), mode="rain" if severity <= 3 else "mud", p=1
        ),
        "brightness": lambda: a.HueSaturationValue(0, 0, at(25, 51, 76, 102, 127), p=1),
        "contrast": lambda: a.RandomBrightnessContrast(0, at(-0.6, -0.7, -0.8, -0.9, -0.95), p=1),
        "saturate": lambda: a.HueSaturationValue(0, at(-70, -90, 40, 100, 200), 0, p=1),
        "elastic_transform": lambda: a.ElasticTransform(*elastic, p=1),
        "pixelate": lambda: a.Downscale(
            at(0.6, 0.5, 0.4, 0.3, 0.25),
            {"downscale": cv2.INTER_AREA, "upscale": cv2.INTER_NEAREST},
            p=1,
        ),
        "jpeg_compression": lambda: a.ImageCompression("jpeg", at(25, 18, 15, 10, 7), p=1),
    }
    if name not in transforms:
        return None
    transform = transforms[name]()
    return lambda image: transform(image=image)


def main(library, file):
    warnings.simplefilter("ignore")
    cv2.setNumThreads(1)
    images = np.load(file)
    for line in sys.stdin:
        name, severity = line.split()
        work = {"imagecorruptions": imagecorruptions, "albumentations": albumentations}[library](
            name, int(severity)
        )
        print(cpu_milliseconds(work, images) if work else "nan", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
