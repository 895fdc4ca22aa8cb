"""Makes ouro.png from the video of `ulna ouro demo`: python docs/images/ouro.py ouro.mp4"""

import sys
from pathlib import Path

import av
from PIL import Image

SECONDS = (1.6, 4.8, 8.0)
WIDTH, HEIGHT = 400, 225

with av.open(sys.argv[1]) as video:
    frames = [frame.to_image() for frame in video.decode(video=0)]
strip = Image.new("RGB", (WIDTH * len(SECONDS), HEIGHT))
for index, second in enumerate(SECONDS):
    strip.paste(frames[round(25 * second)].resize((WIDTH, HEIGHT)), (index * WIDTH, 0))
strip.quantize(128, Image.Quantize.FASTOCTREE).save(Path(__file__).with_suffix(".png"))
