# Ouro: nine segments and eight hobby servos, which crawl, or bite their tail and roll.
# docs/ouro.md tells more.
version: 1
name: ouro
urdf: ../../urdf/ouro.urdf

dynamics: false
on_fault: limp
base_pose: {xyz: [0, 0, 0.009]}  # the treads' radius

all_joints: {home: 0.0, max_speed: 10.0}

sim:
  simulator: ouro

hardware:
  type: ouro
  world: ouro  # behind the emulated firmware
