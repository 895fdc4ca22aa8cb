"""Draw setup-rest.png and setup-sheet.png. It needs the `meshes` extra, matplotlib and trimesh."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pinocchio as pin
import trimesh
from matplotlib.collections import PolyCollection

from ulna_core import load_robot
from ulna_hardware.calibration import sheet

HERE, ROBOT = Path(__file__).parent, load_robot("so101")
LABELS = ((-170, -30), (-50, 75), (-60, 45), (45, 45), (75, 25), (75, -5))


def draw_arm(axes, pose):
    """Draw the official meshes from the side, in mm, and return where the joints are."""
    text = ROBOT.description().replace("file://", "")
    model = pin.buildModelFromXML(text)
    shapes = pin.buildGeomFromUrdfString(model, text, pin.VISUAL)
    data, placed = model.createData(), pin.GeometryData(shapes)
    pin.updateGeometryPlacements(model, data, shapes, placed, np.array(pose))
    faces, colours = [], []
    for shape, place in zip(shapes.geometryObjects, placed.oMg, strict=True):
        mesh = trimesh.load(shape.meshPath).apply_scale(shape.meshScale)
        mesh.apply_transform(place.homogeneous)
        seen = mesh.face_normals[:, 1] < 0
        light = 0.6 + 0.4 * np.clip(mesh.face_normals[seen] @ (0.3, -0.8, 0.5), 0, 1)
        faces.append(1000 * mesh.triangles[seen])
        tint = (0.3, 0.3, 0.32) if "sts3215" in shape.meshPath else (1.0, 0.78, 0.2)
        colours.append(np.outer(light, tint))
    faces, colours = np.concatenate(faces), np.concatenate(colours)
    order = np.argsort(-faces[:, :, 1].mean(axis=1))
    axes.add_collection(PolyCollection(faces[order][:, :, [0, 2]], color=colours[order], lw=0.2))
    axes.axhline(1000 * sheet.TABLE, color="grey")
    axes.set(aspect="equal", xlim=(-150, 330), ylim=(-15, 250))
    axes.axis("off")
    return [1000 * data.oMi[model.getJointId(name)].translation[[0, 2]] for name in ROBOT.names]


figure, axes = plt.subplots(figsize=(7, 4.2), layout="tight")
joints = draw_arm(axes, [*ROBOT.rest[:5], 0.0])
for number, (name, at, away) in enumerate(zip(ROBOT.names, joints, LABELS, strict=True), 1):
    axes.annotate(f"{number} {name}", at, at + away, arrowprops={"arrowstyle": "->", "color": "C0"})
figure.savefig(HERE / "setup-rest.png", dpi=110)

figure, (top, side) = plt.subplots(1, 2, figsize=(9, 3.4), layout="tight")
back, front, half = sheet.FOOTPRINT
top.add_patch(plt.Rectangle((-39, -105), 279, 210, fill=False, color="grey"))
top.add_patch(plt.Rectangle((back, -half), front - back, 2 * half, color="gold"))
top.text((back + front) / 2, 0, "base", ha="center", va="center")
for name, (x, y) in sheet.MARKS.items():
    top.plot(x, y, "k+", markersize=10)
    top.text(x - 16, y + 4, name)
top.set(aspect="equal", title="The sheet, from above")
top.axis("off")
draw_arm(side, (0, 0.1, 0.42, 1.05, 0.05, 0.5))
side.set_title("A touch, with the fingers straight down")
figure.savefig(HERE / "setup-sheet.png", dpi=110)
