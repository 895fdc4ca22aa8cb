"""Two arms at one table: the right one mirrors the left, as that draws a circle.

    python examples/two_arms.py

`namespace=["left", "right"]` gives two arms in any scene, and two real ones.
"""

import math

import ulna

RATE = 50  # Hz

with ulna.simulate("so101", scene="handover") as robot:
    for step in range(3 * RATE):
        angle = 2 * math.pi * step / (3 * RATE)
        robot.move_tcp((0.25, 0.04 * math.cos(angle), 0.15 + 0.04 * math.sin(angle)), robot="left")
        x, y, z = robot.state("left").tcp or ()
        robot.move_tcp((x, -y, z), robot="right")
        robot.sleep(1 / RATE)
    robot.sleep(0.5)
    for name in robot.namespaces:
        print(name, *(f"{metres:.2f}" for metres in robot.state(name).tcp or ()))
